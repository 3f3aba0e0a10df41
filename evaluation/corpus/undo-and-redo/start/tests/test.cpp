#include "document.hpp"
#include <cassert>

int main() {
    Document document("a cat");
    assert(document.replace_all("cat", "dog") == 1);
    assert(document.text() == "a dog" && document.modified());
}
