#include "document.hpp"

constexpr size_t most_steps = 100;

void Document::insert(size_t at, const std::string &text) {
    std::string changed = std::string(text_).insert(at, text);
    if (text.empty())
        cursor_ = at;
    else
        take_step(changed, at + text.size());
}

void Document::erase(size_t at, size_t count) {
    std::string changed = std::string(text_).erase(at, count);
    if (changed.size() == text_.size())
        cursor_ = at;
    else
        take_step(changed, at);
}

int Document::replace_all(const std::string &from, const std::string &to) {
    std::string changed = text_;
    size_t end = 0;
    int count = 0;
    for (size_t at; !from.empty() && (at = changed.find(from, end)) != changed.npos; count++) {
        changed.replace(at, from.size(), to);
        end = at + to.size();
    }
    if (count > 0)
        take_step(changed, end);
    return count;
}

bool Document::undo() {
    if (done_ == 0)
        return false;
    restore(steps_[--done_].before);
    return true;
}

bool Document::redo() {
    if (done_ == steps_.size())
        return false;
    restore(steps_[done_++].after);
    return true;
}

void Document::take_step(std::string text, size_t cursor) {
    steps_.resize(done_);
    steps_.push_back({{text_, cursor_, point_}, {std::move(text), cursor, ++points_made_}});
    if (steps_.size() > most_steps)
        steps_.erase(steps_.begin());
    done_ = steps_.size();
    restore(steps_.back().after);
}

void Document::restore(const State &state) {
    text_ = state.text;
    cursor_ = state.cursor;
    point_ = state.point;
}
