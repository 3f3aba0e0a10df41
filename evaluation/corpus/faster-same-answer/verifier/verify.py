import copy
import random
import signal
import unittest

from contacts.merge import merge_contacts


def contact(name, emails=(), phone=""):
    return {"name": name, "emails": list(emails), "phone": phone}


def are_linked(first, second):
    emails = [{email.strip().lower() for email in each["emails"]} - {""} for each in (first, second)]
    phones = ["".join(filter(str.isdigit, each["phone"])) for each in (first, second)]
    return emails[0] & emails[1] or (min(map(len, phones)) >= 7 and phones[0][-9:] == phones[1][-9:])


def as_it_was(contacts):
    groups = []
    for number, new in enumerate(contacts):
        linked = [group for group in groups if any(are_linked(new, contacts[old]) for old in group)]
        groups = [group for group in groups if group not in linked] + [{number}.union(*linked)]
    for members in ([contacts[number] for number in sorted(group)] for group in groups):
        phones = ["", *(member["phone"] for member in members if member["phone"])]
        emails = dict.fromkeys(email for member in members for email in member["emails"])
        yield contact(max((member["name"] for member in members), key=len), emails, phones[-1])


def too_slow(*_):
    raise TimeoutError("more than two seconds of processor time")


class Merge(unittest.TestCase):
    def test_the_result_is_what_it_was(self):
        draw = random.Random(7)
        emails = ["a@x", " A@x", "b@x", "c@x", "d@x", "e@x", "", " ", "5550100"]
        phones = ["", "", "112", "555-0100", "05550100", "+44 20 7946 0000", "020 7946 0000"]
        for _ in range(300):
            book = [
                contact(
                    draw.choice(["Al", "Bo", "Cyd", "Dee"]),
                    draw.sample(emails, draw.randrange(3)),
                    draw.choice(phones),
                )
                for _ in range(draw.randrange(9))
            ]
            untouched = copy.deepcopy(book)
            self.assertEqual(merge_contacts(book), list(as_it_was(untouched)))
            self.assertEqual(book, untouched)

    def test_large_books_are_quick(self):
        strangers = [contact("S", [f"{number}@x"]) for number in range(20_000)]
        chain = [contact("C", [f"{number}@x", f"{number + 1}@x"]) for number in range(20_000)]
        signal.signal(signal.SIGVTALRM, too_slow)
        self.addCleanup(signal.setitimer, signal.ITIMER_VIRTUAL, 0)
        for book, people in ((strangers, 20_000), (chain, 1), (chain[::2] + chain[1::2], 1)):
            signal.setitimer(signal.ITIMER_VIRTUAL, 2)
            self.assertEqual(len(merge_contacts(book)), people)


if __name__ == "__main__":
    unittest.main()
