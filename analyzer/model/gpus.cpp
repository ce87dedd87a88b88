#include "analyzer/model/gpus.h"

namespace topotriage {

std::string Gpu::label() const { return "a GPU"; }
const Gpu* Gpus::at_address(Address) const { return nullptr; }
const Gpu* Gpus::at_index(int) const { return nullptr; }
Gpus merge_gpus(const Facts&, const PciTree&, const Timeline&, std::vector<InputError>&) { return {}; }

}  // namespace topotriage
