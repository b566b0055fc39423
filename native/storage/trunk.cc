#include "storage/trunk.h"

#include <algorithm>
#include <numeric>

#include "kernels/eight_bit.h"
#include "kernels/matmul.h"
#include "kernels/packed_bf16.h"

namespace tributary {
namespace {

// Bounds the reader's queue while resident panels first load, which needs no buffers.
constexpr size_t kMaxPanelFetches = 256;
// A panel that will be rounded is read into a buffer even if it then stays.
constexpr size_t kRoundingBuffers = 4;

// Multiples of the golden ratio: any leading part of this order is spread evenly over the step,
// so streaming overlaps compute, and a smaller budget keeps a subset of a larger one's panels.
uint32_t residencyTurn(size_t panel) { return static_cast<uint32_t>(panel) * 0x9e3779b9u; }

}  // namespace

std::vector<Trunk::Panel> Trunk::panelsOf(const LayerLayout& layer, const std::string& name,
                                          size_t rows, size_t columns, Keep keep) const {
  std::vector<Panel> panels;
  size_t firstRow = 0;
  for (const PanelLayout& stored : requireTensor(layer, name, rows, columns).panels) {
    panels.push_back(
        {&layer.blobs.at(stored.blob), stored.encoding, firstRow, stored.rows, columns, keep});
    firstRow += stored.rows;
  }
  return panels;
}

TrunkMatrix Trunk::addMatrix(const LayerLayout& layer, const std::string& name, size_t rows,
                             size_t columns, Keep keep) {
  const size_t first = panels_.size();
  std::ranges::move(panelsOf(layer, name, rows, columns, keep), std::back_inserter(panels_));
  if (std::ranges::count(std::span(panels_).subspan(first), Encoding::i64, &Panel::encoding) > 0) {
    fail("The store's ", name, " holds ids, not weights.");
  }
  return {first, panels_.size() - first, rows, columns};
}

std::span<float> Trunk::addVector(const LayerLayout& layer, const std::string& name, size_t columns,
                                  size_t rows) {
  vectors_.push_back({panelsOf(layer, name, rows, columns, Keep::first), 1, rows,
                      std::vector<float>(rows * columns)});
  return vectors_.back().values;
}

Rows Trunk::addTable(const LayerLayout& layer, const std::string& name, size_t rows,
                     size_t columns) {
  vectors_.push_back({panelsOf(layer, name, rows, columns, Keep::first), columns, 1,
                      std::vector<float>(rows * columns)});
  return {vectors_.back().values.data(), rows, columns, columns};
}

// Metal reads 8-bit rows in pairs, where they lie, even if the last has no partner.
size_t Trunk::Panel::bytesInMemory() const {
  return rounded ? roundUp(roundUp(rows, 2) * rowBytes(Encoding::eightBit, columns), kAlignment)
                 : blob->bytes();
}

MatrixView Trunk::Panel::viewIn(const Region& region) const {
  return {rounded ? Encoding::eightBit : encoding, region.data(), nullptr, rows, columns};
}

void Trunk::roundTo8Bits(ThreadPool& pool) {
  roundingPool_ = &pool;
  for (Panel& panel : panels_) {
    panel.rounded = panel.keep != Keep::first && panel.encoding != Encoding::fp8 &&
                    panel.columns % kBlockColumns == 0;
  }
  roundedPanel_ = Region(largestPanelBytes(), &tallies_.trunkMemory);
}

size_t Trunk::roundingBytes() const { return (kRoundingBuffers + 1) * roundedPanel_.size(); }

MatrixView Trunk::round(const Panel& panel, const MatrixView& stored, const Region& target) const {
  roundingPool_->forEach(stored.rows, [&](size_t row) {
    roundRow(stored, row, target.data<EightBitBlock>() + row * stored.columns / kBlockColumns);
  });
  return panel.viewIn(target);
}

size_t Trunk::vectorBytes() const {
  size_t bytes = 0;
  for (const Vector& vector : vectors_) bytes += std::span(vector.values).size_bytes();
  return bytes;
}

size_t Trunk::matrixBytes() const {
  size_t bytes = 0;
  for (const Panel& panel : panels_) bytes += panel.bytesInMemory();
  return bytes;
}

size_t Trunk::largestPanelBytes() const {
  size_t bytes = 0;
  for (const Panel& panel : panels_) bytes = std::max(bytes, panel.blob->bytes());
  return bytes;
}

size_t Trunk::weightCount() const {
  size_t count = 0;
  for (const Panel& panel : panels_) count += panel.rows * panel.columns;
  return count;
}

void Trunk::setBudget(size_t residentBytes, size_t bufferBytes) {
  dropReadAhead();
  std::vector<size_t> order(panels_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [this](size_t panel) {
    return std::pair(panels_[panel].keep != Keep::first, residencyTurn(panel));
  });
  size_t total = 0;
  for (size_t index : order) {
    Panel& panel = panels_[index];
    total += panel.bytesInMemory();
    panel.resident = total <= residentBytes;
    if (!panel.resident) panel.memory = Region();
  }
  const size_t largest = largestPanelBytes();
  const size_t streaming = total > residentBytes ? std::max<size_t>(1, bufferBytes / largest) : 0;
  buffers_.configure(largest, streaming + (roundingPool_ ? kRoundingBuffers : 0));
}

MatrixView Trunk::checkedView(const Panel& panel, const Region& memory) {
  if (panel.encoding == Encoding::packedBf16) {
    checkPanel({memory.data(), panel.blob->bytes()}, panel.rows, panel.columns);
  }
  return {panel.encoding, memory.data(), nullptr, panel.rows, panel.columns};
}

void Trunk::loadVectors() {
  for (; loadedVectors_ < vectors_.size(); ++loadedVectors_) {
    const ScopedTimer timer(tallies_.trunkWait);
    Vector& vector = vectors_[loadedVectors_];
    for (const Panel& panel : vector.panels) {
      const Region buffer(panel.blob->bytes());
      reader_.await(reader_.start(*panel.blob, buffer.data(), Urgency::needed));
      tallies_.usefulBytes += buffer.size();
      const MatrixView stored = checkedView(panel, buffer);
      std::vector<float> values(panel.columns);
      for (size_t row = 0; row < panel.rows; ++row) {
        decodeRow(stored, row, values);
        for (size_t column = 0; column < values.size(); ++column) {
          vector.values[column * vector.columnStep + (panel.firstRow + row) * vector.rowStep] =
              values[column];
        }
      }
    }
  }
}

bool Trunk::isResident(const TrunkMatrix& matrix) const {
  return std::ranges::all_of(std::span(panels_).subspan(matrix.firstPanel, matrix.panels),
                             [](const Panel& panel) { return bool(panel.memory); });
}

bool Trunk::staysResident(const TrunkMatrix& matrix) const {
  return std::ranges::all_of(std::span(panels_).subspan(matrix.firstPanel, matrix.panels),
                             &Panel::resident);
}

void Trunk::use(const TrunkMatrix& matrix,
                const std::function<void(std::span<const LoadedPanel>)>& visit) {
  const size_t end = matrix.firstPanel + matrix.panels;
  std::vector<LoadedPanel> inMemory;
  for (Panel& panel : std::span(panels_).subspan(matrix.firstPanel, matrix.panels)) {
    if (!panel.memory) continue;
    wiring_.wire(panel.memory);
    inMemory.push_back({panel.viewIn(panel.memory), panel.firstRow, &panel.memory});
  }
  if (!inMemory.empty()) visit(inMemory);

  for (size_t index = matrix.firstPanel; index < end; ++index) {
    Panel& panel = panels_[index];
    if (panel.memory) continue;
    awaitPanel(index);
    useFetched(panel, visit);
    if (panel.memory) wiring_.wire(panel.memory);
    fetches_.pop_front();
    readAhead();
  }
}

void Trunk::useFetched(Panel& panel,
                       const std::function<void(std::span<const LoadedPanel>)>& visit) {
  Region& buffer = fetches_.front().buffer;
  LoadedPanel loaded{checkedView(panel, buffer), panel.firstRow};
  if (panel.rounded) {
    if (panel.resident) panel.memory = Region(panel.bytesInMemory(), &tallies_.trunkMemory);
    loaded.weights = round(panel, loaded.weights, panel.resident ? panel.memory : roundedPanel_);
  }
  visit({&loaded, 1});
  if (panel.readsIntoBuffer()) {
    buffers_.giveBack(std::move(buffer));
  } else {
    panel.memory = std::move(buffer);
  }
}

// Leaves the panel's finished fetch at the front.
void Trunk::awaitPanel(size_t panel) {
  const ScopedTimer timer(tallies_.trunkWait);
  // A step may skip matrices: the middle of a prompt needs no logits.
  dropFetches(std::ranges::find(fetches_, panel, &Fetch::panel) - fetches_.begin());
  if (fetches_.empty()) nextToFetch_ = panel;
  readAhead();
  reader_.await(fetches_.front().read);
  tallies_.usefulBytes += panels_[panel].blob->bytes();
}

// Runs on past the last panel, so the next step's first reads overlap this one's end.
void Trunk::readAhead() {
  for (size_t seen = 0; seen < panels_.size() && fetches_.size() < kMaxPanelFetches; ++seen) {
    if (!fetches_.empty() && fetches_.front().panel == nextToFetch_) return;
    const Panel& panel = panels_[nextToFetch_];
    if (!panel.memory) {
      if (panel.readsIntoBuffer() && buffers_.exhausted()) return;
      Region buffer = panel.readsIntoBuffer() ? buffers_.take()
                                              : Region(panel.blob->bytes(), &tallies_.trunkMemory);
      auto read = reader_.start(*panel.blob, buffer.data(), Urgency::ahead);
      fetches_.push_back({nextToFetch_, std::move(buffer), std::move(read)});
    }
    nextToFetch_ = (nextToFetch_ + 1) % panels_.size();
  }
}

void Trunk::dropFetches(size_t count) {
  for (size_t i = 0; i < count; ++i) reader_.cancel(fetches_[i].read);
  for (; count > 0; --count, fetches_.pop_front()) {
    Fetch& fetch = fetches_.front();
    fetch.read.reset();
    if (panels_[fetch.panel].readsIntoBuffer()) buffers_.giveBack(std::move(fetch.buffer));
  }
}

}  // namespace tributary
