#pragma once
#include <string>

class Document {
public:
    explicit Document(std::string text = "") : text_(std::move(text)) {}

    const std::string &text() const { return text_; }
    size_t cursor() const { return cursor_; }
    void move_cursor(size_t to) { cursor_ = to < text_.size() ? to : text_.size(); }

    // Both throw std::out_of_range if `at` is past the end.
    void insert(size_t at, const std::string &text);
    void erase(size_t at, size_t count);
    int replace_all(const std::string &from, const std::string &to);

    void mark_saved() { modified_ = false; }
    bool modified() const { return modified_; }

private:
    std::string text_;
    size_t cursor_ = 0;
    bool modified_ = false;
};
