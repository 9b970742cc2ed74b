# shellcheck shell=bash
# Sourced by the other scripts. Package names are Debian's.

# shellcheck disable=SC2034 # The scripts that source this one use it.
build_packages=(g++ cmake ninja-build libcli11-dev nlohmann-json3-dev libxbyak-dev zlib1g-dev libisl-dev doctest-dev)

# Installs those of the given packages that are missing. Without apt, lists them and goes on.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}

# Makes a Python environment with these packages from PyPI, unless the folder holds that already.
make_venv() {
  local folder=$1 packages=("${@:2}")
  [[ $(cat "$folder/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
  install_packages python3-venv python3-dev
  echo "Installing ${packages[*]} into $folder" >&2
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet "${packages[@]}" >&2
  echo "${packages[*]}" >"$folder/packages"
}

# Unpacks the packages of an architecture into a folder. This apt keeps its lists apart from the system's, so it
# needs no root, and unlike multiarch it forces no upgrades on the host.
unpack_packages() (
  local architecture=$1 folder=$2 packages=("${@:3}") scratch archive
  echo "Unpacking the $architecture build of ${packages[*]} into $folder" >&2
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$scratch/lists/partial" "$folder"
  local apt=(apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures::="$architecture"
    -o Dir::State::Lists="$scratch/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch"
    -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update >&2
  (cd "$scratch" && "${apt[@]}" download "${packages[@]/%/:$architecture}" >&2)
  for archive in "$scratch"/*.deb; do dpkg-deb -x "$archive" "$folder"; done
)
