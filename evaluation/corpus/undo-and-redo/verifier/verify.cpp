#include "document.hpp"
#include <cstdio>
#include <cstdlib>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s\n", __LINE__, #condition);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static void steps_go_back_and_forth() {
    Document document("a-b-c");
    CHECK(!document.undo() && !document.redo());
    document.move_cursor(1);
    CHECK(document.replace_all("-", "--") == 2);
    document.erase(5, 99);
    document.move_cursor(0);
    CHECK(document.undo() && document.text() == "a--b--c" && document.cursor() == 6);
    CHECK(document.undo() && document.text() == "a-b-c" && document.cursor() == 1);
    CHECK(!document.modified());
    CHECK(document.redo() && document.redo() && !document.redo());
    CHECK(document.text() == "a--b-" && document.cursor() == 5);
}

static void empty_and_failed_calls_are_no_steps() {
    Document document("ab");
    document.insert(2, "c");
    document.undo();
    document.insert(0, "");
    document.erase(2, 5);
    document.replace_all("z", "y");
    bool thrown = false;
    try {
        document.insert(9, "x");
    } catch (...) {
        thrown = true;
    }
    CHECK(thrown && !document.modified() && !document.undo());
    CHECK(document.redo() && document.text() == "abc");
}

static void a_discarded_save_point_is_never_reached_again() {
    Document document;
    document.insert(0, "a");
    document.mark_saved();
    CHECK(document.undo() && document.modified());
    CHECK(document.redo() && !document.modified());
    document.undo();
    document.insert(0, "a");
    CHECK(document.modified() && !document.redo());
}

static void the_history_is_bounded(int saved_after) {
    Document document;
    for (int step = 0; step < 130; step++) {
        if (step == saved_after)
            document.mark_saved();
        document.insert(0, "x");
    }
    for (int left = 129; left >= 30; left--)
        CHECK(document.undo() && document.modified() == (left != saved_after));
    CHECK(!document.undo() && document.text().size() == 30);
}

int main() {
    steps_go_back_and_forth();
    empty_and_failed_calls_are_no_steps();
    a_discarded_save_point_is_never_reached_again();
    for (int saved_after : {0, 29, 30, 120})
        the_history_is_bounded(saved_after);
    puts("all checks passed");
}
