# Usage: cmake -DMLC=COMMAND -DVERSION=TEXT -DOUTPUT=FILE -P write_man_page.cmake
# Fills mlc.1.in with each command's --help, so that the page cannot fall behind the options.
cmake_minimum_required(VERSION 3.25)

function(help_of result)
  execute_process(COMMAND ${MLC} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(section_of result command)
  help_of(text ${command})
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX REPLACE "^([^\n]*)\nUsage: ([^\n]*)" ".SS \\2\n\\1." text "${text}")
  string(REGEX REPLACE "\nExamples:\n(.*)" "\n.PP\nExamples:\n.IP\n.EX\n\\1.EE\n" text "${text}")
  string(REPLACE "\n  mlc " "\nmlc " text "${text}")
  string(REGEX REPLACE "\n(Positionals|Options):" "" text "${text}")
  # An option, then its description: after two spaces or more, or on the next line.
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)[ \n] +" "\n.TP\n.B \\1\n" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

help_of(overview)
string(REGEX REPLACE ".*\nSubcommands:" "" overview "${overview}")
string(REGEX MATCHALL "\n  [a-z]+" names "${overview}")
set(commands "")
foreach(name ${names})
  string(STRIP "${name}" name)
  section_of(section ${name})
  string(APPEND commands "${section}")
endforeach()
string(STRIP "${commands}" commands)

configure_file(${CMAKE_CURRENT_LIST_DIR}/mlc.1.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
