#pragma once
#include <string>
#include <vector>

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

    bool undo();
    bool redo();

    void mark_saved() { saved_ = point_; }
    bool modified() const { return saved_ != point_; }

private:
    struct State {
        std::string text;
        size_t cursor;
        long point;
    };
    struct Step {
        State before, after;
    };

    void take_step(std::string text, size_t cursor);
    void restore(const State &state);

    std::string text_;
    size_t cursor_ = 0;
    std::vector<Step> steps_;
    size_t done_ = 0;
    long point_ = 0, saved_ = 0, points_made_ = 0; // a point's number is never used again
};
