# Prints a header with the generated headers that it includes written out in place, from the folder `generated`.
function print_file(path,    line, name) {
  while ((getline line < path) > 0) {
    if (line !~ /^#include "tilewire\/.*\.pb\.h"/) {
      print line
      continue
    }
    name = substr(line, 11, length(line) - 11)
    if (!seen[name]++) print_file(generated "/" name)
  }
}
BEGIN {
  print "# 1 \"precompiled.h\" 3" # As a system header, it raises no warnings.
  print_file(ARGV[1])
}
