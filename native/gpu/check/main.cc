#include "gpu/check/check.h"

int main(int count, char** arguments) {
  return tributary::tributaryCheckGpu({arguments + 1, arguments + count});
}
