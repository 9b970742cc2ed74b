#pragma once

#include <xbyak/xbyak.h>

namespace mlc {

/// Xbyak on plain heap memory: the code is copied out and made executable elsewhere.
class Emitter : public Xbyak::CodeGenerator {
 public:
  Emitter() : CodeGenerator(4096, Xbyak::AutoGrow, &heap()) {}

 private:
  struct Heap : Xbyak::Allocator {
    uint8_t* alloc(size_t size) override { return new uint8_t[size]; }
    void free(uint8_t* memory) override { delete[] memory; }
    bool useProtect() const override { return false; }
  };
  static Heap& heap() {
    static Heap instance;
    return instance;
  }
};

}  // namespace mlc
