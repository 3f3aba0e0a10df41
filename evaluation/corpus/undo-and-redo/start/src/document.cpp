#include "document.hpp"

void Document::insert(size_t at, const std::string &text) {
    text_.insert(at, text);
    cursor_ = at + text.size();
    modified_ = true;
}

void Document::erase(size_t at, size_t count) {
    text_.erase(at, count);
    cursor_ = at;
    modified_ = true;
}

int Document::replace_all(const std::string &from, const std::string &to) {
    int count = 0;
    for (size_t at = 0; !from.empty() && (at = text_.find(from, at)) != text_.npos;
         at += to.size()) {
        erase(at, from.size());
        insert(at, to);
        count++;
    }
    return count;
}
