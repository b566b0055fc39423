#pragma once

#include <deque>

#include "storage/blob_reader.h"
#include "storage/buffer_pool.h"
#include "storage/read_tallies.h"
#include "storage/wiring.h"
#include "support/rows.h"
#include "support/thread_pool.h"

namespace tributary {

// Consecutive panels of the trunk.
struct TrunkMatrix {
  size_t firstPanel = 0, panels = 0;
  size_t rows = 0, columns = 0;
};

// Rows of a matrix that are in memory now.
struct LoadedPanel {
  MatrixView weights;
  size_t firstRow;
  // Holds them, if they will stay there until the budget changes.
  const Region* memory = nullptr;
};

// Every weight that each token uses. Panels within the budget stay once read; the others stream
// through a few buffers. Matrices must be added in the order a step uses them: that is the order
// of reading ahead.
class Trunk {
 public:
  enum class Keep { inTurn, first };

  Trunk(BlobReader& reader, ReadTallies& tallies, Wiring& wiring)
      : reader_(reader), tallies_(tallies), wiring_(wiring) {}

  TrunkMatrix addMatrix(const LayerLayout& layer, const std::string& name, size_t rows,
                        size_t columns, Keep keep = Keep::inTurn);
  // Small tensors stay in memory as floats, from `loadVectors` on. One with several rows is
  // transposed.
  std::span<float> addVector(const LayerLayout& layer, const std::string& name, size_t columns,
                             size_t rows = 1);
  // The same, but not transposed.
  Rows addTable(const LayerLayout& layer, const std::string& name, size_t rows, size_t columns);

  // From here on the matrices are rounded as they are read, but for routers, FP8 and uneven widths.
  void roundTo8Bits(ThreadPool& pool);
  // The buffers that rounding takes, whatever the budget.
  size_t roundingBytes() const;

  size_t vectorBytes() const;
  size_t matrixBytes() const;
  size_t largestPanelBytes() const;
  size_t weightCount() const;

  void setBudget(size_t residentBytes, size_t bufferBytes);
  void loadVectors();
  bool isResident(const TrunkMatrix& matrix) const;
  // Whether it will be, once it has been used.
  bool staysResident(const TrunkMatrix& matrix) const;

  // Hands over all the matrix's rows in one or more calls, waiting for reads as needed.
  void use(const TrunkMatrix& matrix,
           const std::function<void(std::span<const LoadedPanel>)>& visit);
  void dropReadAhead() { dropFetches(fetches_.size()); }

 private:
  struct Panel {
    const Blob* blob;
    Encoding encoding;
    size_t firstRow, rows, columns;
    Keep keep;
    bool rounded = false;
    bool resident = false;
    Region memory = {};  // set once a resident panel has been read

    size_t bytesInMemory() const;
    MatrixView viewIn(const Region& region) const;
    bool readsIntoBuffer() const { return rounded || !resident; }
  };
  struct Fetch {
    size_t panel;
    Region buffer;
    BlobReader::Read read;  // last, so that it ends before the buffer is unmapped
  };
  struct Vector {
    std::vector<Panel> panels;
    size_t rowStep, columnStep;
    std::vector<float> values;
  };

  std::vector<Panel> panelsOf(const LayerLayout& layer, const std::string& name, size_t rows,
                              size_t columns, Keep keep) const;
  static MatrixView checkedView(const Panel& panel, const Region& memory);
  MatrixView round(const Panel& panel, const MatrixView& stored, const Region& target) const;
  void useFetched(Panel& panel, const std::function<void(std::span<const LoadedPanel>)>& visit);
  void readAhead();
  void dropFetches(size_t count);
  void awaitPanel(size_t panel);

  BlobReader& reader_;
  ReadTallies& tallies_;
  Wiring& wiring_;
  std::vector<Panel> panels_;
  std::deque<Vector> vectors_;
  size_t loadedVectors_ = 0;

  BufferPool buffers_{tallies_.trunkMemory};
  ThreadPool* roundingPool_ = nullptr;
  Region roundedPanel_;
  std::deque<Fetch> fetches_;
  size_t nextToFetch_ = 0;
};

}  // namespace tributary
