#include "models/sequence_file.h"

#include "kernels/attention.h"
#include "kernels/crc32c.h"
#include "storage/file.h"
#include "support/fail.h"

// A file is a header, the KDA state, the pages, and then a CRC32C of each of those. With a drafter,
// a second header follows the first, and the window's pages follow the others. Either kind loads
// with or without a drafter, since the window changes no answer.

namespace tributary {
namespace {

constexpr uint32_t kPlainMagic = 0x51'53'52'54;   // "TRSQ"
constexpr uint32_t kWindowMagic = 0x57'53'52'54;  // "TRSW"

struct Header {
  uint32_t magic = 0;
  uint32_t numericsVersion = kNumericsVersion;
  uint64_t stateBytes = 0, pageBytes = 0, tokens = 0;

  bool operator==(const Header&) const = default;
  bool hasWindow() const { return magic == kWindowMagic; }
};

struct WindowHeader {
  uint64_t pageBytes = 0, start = 0;
};

Header headerFor(const Footprint& footprint, size_t tokens, bool hasWindow) {
  return {.magic = hasWindow ? kWindowMagic : kPlainMagic,
          .stateBytes = tokens > 0 ? footprint.stateBytes : 0,
          .pageBytes = footprint.pageBytes,
          .tokens = tokens};
}

size_t windowPages(const Header& header, const WindowHeader& window) {
  if (!header.hasWindow()) return 0;
  return divideUp(header.tokens, kPageTokens) - window.start / kPageTokens;
}

size_t partCount(const Header& header, const WindowHeader& window) {
  return 2 + header.hasWindow() + divideUp(header.tokens, kPageTokens) +
         windowPages(header, window);
}

size_t fileBytes(const Header& header, const WindowHeader& window) {
  return sizeof header + header.hasWindow() * sizeof window + header.stateBytes +
         divideUp(header.tokens, kPageTokens) * header.pageBytes +
         windowPages(header, window) * window.pageBytes +
         partCount(header, window) * sizeof(uint32_t);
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
  const WindowHeader window{footprint.drafter.windowPageBytes, sequence.windowStart()};
  const Header header = headerFor(footprint, sequence.length(), window.start < sequence.length());
  append(&header, sizeof header);
  if (header.hasWindow()) append(&window, sizeof window);
  append(sequence.state(), header.stateBytes);
  for (size_t page = 0; page < divideUp(header.tokens, kPageTokens); ++page) {
    append(sequence.page(page), header.pageBytes);
  }
  for (size_t page = 0; page < windowPages(header, window); ++page) {
    append(sequence.window()[window.start / kPageTokens + page], window.pageBytes);
  }
  file.append(std::as_bytes(std::span(checksums)));
  return fileBytes(header, window);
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
  WindowHeader window;
  readNext(&header, sizeof header);
  if (header.hasWindow()) readNext(&window, sizeof window);
  if (header != headerFor(footprint, header.tokens, header.hasWindow()) ||
      header.tokens > file.size() || (header.hasWindow() && window.start >= header.tokens) ||
      fileBytes(header, window) != file.size()) {
    fail("The saved state ", path, " is cut short or belongs to another model or version.");
  }
  if (header.stateBytes > 0) sequence.replaceState(sequence.newState(host));
  readNext(sequence.unsharedState(), header.stateBytes);
  sequence.reserve(host, header.tokens);
  for (size_t page = 0; page < sequence.pageCount(); ++page) {
    readNext(sequence.page(page), header.pageBytes);
  }
  sequence.extend(header.tokens);

  const bool usesWindow =
      header.hasWindow() && window.pageBytes == footprint.drafter.windowPageBytes;
  sequence.restoreWindow(host, usesWindow ? window.start : header.tokens);
  for (size_t page = 0; usesWindow && page < windowPages(header, window); ++page) {
    readNext(sequence.window()[window.start / kPageTokens + page], window.pageBytes);
  }
  // Another drafter's window may be longer than ours.
  sequence.extend(0);
  std::vector<uint32_t> expected(checksums.size());
  file.readAt(file.size() - partCount(header, window) * sizeof(uint32_t),
              std::as_writable_bytes(std::span(expected)));
  if (checksums != expected) fail("The saved state ", path, " is damaged.");
}

}  // namespace tributary
