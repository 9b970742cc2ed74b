// For whoever calls a dumped kernel: what each argument points at, in the user's names, and which block it
// computes.

#include "op/text/kernel_uses.h"

#include "op/text/words.h"
#include "support/text.h"

namespace mlc {
namespace {

constexpr const char* kUnused = "unused";

class UseWriter {
 public:
  UseWriter(const OperationPlan& plan, const UserNames& names, std::string_view where,
            const exec::Program& program, std::span<KernelListing> listings)
      : words_(plan, names), nest_(words_.nest), where_(where), program_(program), listings_(listings) {}

  void describe(const BlockVariant& variant) {
    for (const Operand input : {kA, kB}) {
      set(variant.packs[input], {in_place(input, variant), kUnused, buffer(input)},
          concat("packs ", block(input, variant), " for ", name_of(variant.main.front())));
    }
    const auto seen = [&](Operand operand) {
      if (!nest_.op.has(operand)) return std::string(kUnused);
      return nest_.buffered[operand] ? buffer(operand) : in_place(operand, variant);
    };
    for (const exec::KernelRef& main : variant.main) {
      set(main, {seen(kA), seen(kB), seen(kC)},
          concat(words_.formula(kernel_of(main).touches, true), ", for ", part_of_work(variant)));
    }
    for (const exec::KernelRef& unpack : variant.unpack) {
      if (!unpack.exists()) continue;
      const bool adds = kernel_of(unpack).touches.first != Touch::Zero;
      set(unpack, {buffer(kC), kUnused, in_place(kC, variant)},
          concat(adds ? "adds" : "copies", " what ", name_of(variant.main.front()), " left in the buffer to ",
                 block(kC, variant)));
    }
  }

  void describe_gathering(const BlockVariant& variant, const std::string& result) {
    const std::string work = concat("helps to add up ", nest_.partials, " partial sums into ", result);
    for (const exec::KernelRef& kernel :
         {variant.packs[kA], variant.main[0], variant.main[1], variant.unpack[0], variant.unpack[1]}) {
      set(kernel,
          {"a block of the partial sums, or a buffer", kUnused,
           concat("a block of ", result, ", or a buffer")},
          work);
    }
  }

 private:
  const Kernel& kernel_of(const exec::KernelRef& kernel) const {
    return std::get<Kernel>(program_.functions[kernel.function].origin);
  }
  const std::string& name_of(const exec::KernelRef& kernel) const { return listings_[kernel.function].name; }

  void set(const exec::KernelRef& kernel, std::vector<std::string> arguments, const std::string& work) {
    if (!kernel.exists()) return;
    if (std::string& known = listings_[kernel.function].work; !known.empty()) {
      if (!known.starts_with(concat(where_, ':')) && !known.ends_with(where_))
        known += concat("; likewise in ", where_);
      return;
    }
    if (kernel_of(kernel).stores == Stores::StreamedLines) arguments[kC] += "; it must start on a cache line";
    const bool prefetches = kernel.prefetch_slots != PerOperand<int64_t>{};
    arguments.push_back(prefetches ? concat("the lines to prefetch: three pointers to lists of ",
                                            join(kernel.prefetch_slots, ", "), " offsets, then three bases")
                                   : kUnused);
    listings_[kernel.function].arguments = std::move(arguments);
    listings_[kernel.function].work = concat(where_, ": ", work);
  }

  std::string block(Operand operand, const BlockVariant& variant) const {
    return concat(words_.box(operand, variant.extents), " of ", words_.tensor(operand));
  }

  std::string in_place(Operand operand, const BlockVariant& variant) const {
    const AxisList& order = nest_.roles.memory_orders[operand];
    const std::string strides = join(reversed(order), ", ", [&](int axis) {
      return concat(words_.axis(axis), '=', nest_.op.axes[axis].strides[operand]);
    });
    return concat(block(operand, variant), order.empty() ? "" : ", with strides in elements of ", strides);
  }

  std::string buffer(Operand operand) const { return concat("the buffer of ", words_.tensor(operand)); }

  std::string part_of_work(const BlockVariant& variant) const {
    AxisList cut = nest_.axis_order();
    std::erase_if(cut, [&](int axis) { return nest_.block_count(axis) == 1; });
    if (cut.empty()) return "all of it";
    return join(cut, " and ", [&](int axis) {
      return concat(variant.extents[axis], " of the ", nest_.op.axes[axis].extent, ' ', words_.axis(axis));
    });
  }

  Words words_;
  const Nest& nest_;
  std::string_view where_;
  const exec::Program& program_;
  std::span<KernelListing> listings_;
};

}  // namespace

void describe_kernel_uses(const LoweredOperation& operation, const UserNames& names, std::string_view where,
                          const exec::Program& program, std::span<KernelListing> listings) {
  UseWriter writer(operation.plan, names, where, program, listings);
  for (const BlockVariant& variant : operation.main.kernels.variants) writer.describe(variant);
  if (!operation.gather) return;
  for (const BlockVariant& variant : operation.gather->kernels.variants) {
    writer.describe_gathering(variant, names.tensors[kC]);
  }
}

}  // namespace mlc
