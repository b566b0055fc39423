#include "models/sequence_file.h"

#include "kernels/attention.h"
#include "kernels/crc32c.h"
#include "storage/file.h"
#include "support/fail.h"

// A file is a header, the KDA state, the pages, and then a CRC32C of each of those.

namespace tributary {
namespace {

struct Header {
  uint32_t magic = 0x51'53'52'54;  // "TRSQ"
  uint32_t numericsVersion = kNumericsVersion;
  uint64_t stateBytes = 0, pageBytes = 0, tokens = 0;

  bool operator==(const Header&) const = default;
};

Header headerFor(const Footprint& footprint, size_t tokens) {
  return {.stateBytes = tokens > 0 ? footprint.stateBytes : 0,
          .pageBytes = footprint.pageBytes,
          .tokens = tokens};
}

size_t fileBytes(const Header& header) {
  const size_t pages = divideUp(header.tokens, kPageTokens);
  return sizeof header + header.stateBytes + pages * header.pageBytes +
         (2 + pages) * sizeof(uint32_t);
}

}  // namespace

size_t saveSequence(const Sequence& sequence, const Footprint& footprint, const std::string& path) {
  File file(path, File::Mode::replace);
  std::vector<uint32_t> checksums;
  const auto append = [&](const void* data, size_t bytes) {
    const std::span part(static_cast<const std::byte*>(data), bytes);
    checksums.push_back(crc32c(part));
    file.append(part);
  };
  const Header header = headerFor(footprint, sequence.length());
  append(&header, sizeof header);
  append(sequence.state(), header.stateBytes);
  for (size_t page = 0; page < divideUp(header.tokens, kPageTokens); ++page) {
    append(sequence.page(page), header.pageBytes);
  }
  file.append(std::as_bytes(std::span(checksums)));
  return fileBytes(header);
}

void loadSequence(Sequence& sequence, Device& host, const Footprint& footprint,
                  const std::string& path) {
  const File file(path, File::Mode::read);
  std::vector<uint32_t> checksums;
  size_t offset = 0;
  const auto readNext = [&](void* data, size_t bytes) {
    const std::span part(static_cast<std::byte*>(data), bytes);
    offset += file.readAt(offset, part);
    checksums.push_back(crc32c(part));
  };
  Header header;
  readNext(&header, sizeof header);
  if (header != headerFor(footprint, header.tokens) || header.tokens > file.size() ||
      fileBytes(header) != file.size()) {
    fail("The saved state ", path, " is cut short or belongs to another model or version.");
  }
  if (header.stateBytes > 0) sequence.replaceState(sequence.newState(host));
  readNext(sequence.unsharedState(), header.stateBytes);
  sequence.reserve(host, header.tokens);
  for (size_t page = 0; page < sequence.pageCount(); ++page) {
    readNext(sequence.page(page), header.pageBytes);
  }
  std::vector<uint32_t> expected(checksums.size());
  file.readAt(offset, std::as_writable_bytes(std::span(expected)));
  if (checksums != expected) fail("The saved state ", path, " is damaged.");
  sequence.extend(header.tokens);
}

}  // namespace tributary
