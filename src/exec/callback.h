#pragma once

namespace mlc {

/// A reference to a function object, which must outlive it. Unlike std::function, it never allocates.
template <typename Argument>
class Callback {
 public:
  Callback() = default;

  template <typename Function>
  explicit Callback(const Function& function)
      : function_(&function), call_([](const void* erased, Argument argument) {
          (*static_cast<const Function*>(erased))(argument);
        }) {}

  void operator()(Argument argument) const { call_(function_, argument); }

 private:
  const void* function_ = nullptr;
  void (*call_)(const void*, Argument) = nullptr;
};

}  // namespace mlc
