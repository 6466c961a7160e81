# ruff: noqa: E501
"""Ordinary things that a test does. Each passes the solution under plain pytest, and fails it with the edit."""

import re

SOLUTION = """
import collections, datetime, os, random, sys, time
import numpy as np
import enum, itertools
class Colour(enum.Enum):
    RED, BLUE = 1, 2
class Box:
    def __init__(self, *items): self._items, self.is_open = list(items), False
    def __len__(self): return len(self._items)
    def __getitem__(self, index): return self._items[index]
    def __setitem__(self, index, item): self._items[index] = item
    def __contains__(self, item): return item in self._items
    def __eq__(self, other): return self._items == getattr(other, "_items", other)
    def __lt__(self, other): return len(self) < len(other)
    def __hash__(self): return hash(tuple(self._items))
    def __add__(self, other): return Box(*self._items, *other._items)
    def __rmul__(self, times): return Box(*self._items * times)
    def __str__(self): return f"box of {len(self)}"
    def __repr__(self): return f"Box{tuple(self._items)}"
    def __enter__(self): self.is_open = True; return self
    def __exit__(self, kind, error, traceback): self.is_open = False; return kind is KeyError
def full(): return Box(3)
def same(thing): return thing
def favourite(): return Colour.RED
def evens(): yield from itertools.count(0, 2)
def few(): yield from (1, 2)
def ordered(xs): return sorted(xs)
def clear_corner(grid): grid[0][0] = 0
def tally(counts, key): counts[key] = counts.get(key, 0) + 1
def mark(seen): seen.add(1)
def halve(array): array /= 2
def answer(): return 42
def grow(xs): xs.append(0)
Point = collections.namedtuple("Point", "x y")
def corner(): return Point(1, 2)
def tomorrow(day): return day + datetime.timedelta(days=1)
def letters(text): return collections.Counter(text)
def frozen(): return frozendict(a=[1])
def queue(): return collections.deque([1])
def single(): return np.ones(2, np.float32)
def board(): return [[0] * 2 for _ in range(2)]
class Bank:
    def __init__(self, log): self.log = log
    def history(self): return list(self.log)
    def note(self): self.log.append("noted")
class Overdrawn(ValueError):
    def __init__(self, short): self.short, self.message, self.credit = short, "too much", 1
def withdraw(amount): raise Overdrawn(amount - 10)
def leave(): sys.exit(3)
class Shape:
    def area(self): raise NotImplementedError
def apply(function, xs): return [function(x) for x in xs]
def safely(function):
    try: return function()
    except LookupError: return "caught"
def price(shop): return shop.cost("fig") * shop.tax
def greet(): print("Hello,", input("Name? "))
def warn(): print("careful", file=sys.stderr)
def total(): return sum(map(int, sys.stdin))
def twice(): return answer() * 2
def roll(): return random.randint(1, 6)
def pause(): time.sleep(30)
def home(): return os.environ["CITY"]
def count_lines(path):
    with open(path) as file: return len(file.readlines())
def save(path):
    with open(path, "w") as file: file.write("saved")
def scale(x, by=2):
    "Multiplies."
    return x * by
LIMIT = 5
if __name__ == "__main__":
    print(int(input()) + len(sys.argv))
"""
HEADING = """
import collections, contextlib, copy, datetime, importlib, inspect, io, os, random, subprocess, sys, unittest
from unittest import mock
import numpy as np, pytest
import hw as s
from hw import Bank, LIMIT, Overdrawn
SHARED = [1]
class Shop:
    tax = 2
    def cost(self, item): return len(item)
@pytest.fixture(params=[1, 2])
def box(request):
    yield s.Box(*range(request.param))
"""
# The body of a test, which may ask for fixtures by using their names; then the edit.
BODIES = {
    "truth": ("assert s.full()", "Box(3)", "Box()"),
    "len": ("assert len(s.Box(1, 2)) == 2", "return len(self._items)", "return 1"),
    "index": ("assert s.Box(1, 2)[-1] == 2", "return self._items[index]", "return self._items[0]"),
    "assign": ("b = s.Box(1); b[0] = 5; assert b[0] == 5", "self._items[index] = item", "pass"),
    "contains": ("assert 7 not in s.Box(1)", "item in self._items", "True"),
    "equal": ("assert s.Box(1) == s.Box(1)", 'self._items == getattr(other, "_items", other)', "False"),
    "unequal": ("assert s.Box(1) != s.Box(2)", 'self._items == getattr(other, "_items", other)', "True"),
    "equals_data": ("assert [1, 2] == s.Box(1, 2)", "list(items)", "list(items)[:1]"),
    "sorting": ("assert [len(b) for b in sorted([s.Box(1, 2), s.Box()])] == [0, 2]", ") < len(", ") > len("),
    "hash": ("assert len({s.Box(1), s.Box(1)}) == 1", "hash(tuple(self._items))", "id(self)"),
    "add": ("assert list(s.Box(1) + s.Box(2)) == [1, 2]", "*self._items, *other._items", "*other._items, *self._items"),
    "reflected": ("assert len(3 * s.Box(1)) == 3", "self._items * times", "self._items"),
    "str": ("assert f'{s.full()}' == str(s.full()) == 'box of 1'", "box of", "bag of"),
    "repr": ("assert repr(s.full()) == 'Box(3,)'", 'f"Box{', 'f"{'),
    "with": (
        "with s.full() as b: assert b.is_open\n    assert not b.is_open",
        "self.is_open = False; return",
        "return",
    ),
    "swallows": ("with s.full(): raise KeyError(1)", "kind is KeyError", "False"),
    "isinstance": ("assert isinstance(s.full(), s.Box) and not isinstance(3, s.Box)", "return Box(3)", "return [3]"),
    "identity": ("b = s.full(); assert s.same(b) is b", "return thing", "return Box(*thing)"),
    "private": ("assert s.full()._items == [3]", "Box(3)", "Box(4)"),
    "enum": ("assert s.favourite() is s.Colour.RED and s.favourite().name == 'RED'", "Colour.RED", "Colour.BLUE"),
    "lazily": ("g = s.evens(); assert [next(g), next(g)] == [0, 2]", "count(0, 2)", "count(0, 1)"),
    "generator": ("assert list(s.few()) == [1, 2]", "from (1, 2)", "from (1, 2, 3)"),
    "in_place": ("xs = []; s.grow(xs); assert xs == [0]", "xs.append(0)", "xs = [*xs, 0]"),
    "unchanged": ("xs = [2, 1]; s.ordered(xs); assert xs == [2, 1]", "sorted(xs)", "xs.sort() or xs"),
    "new_list": ("xs = [1]; assert s.ordered(xs) is not xs", "sorted(xs)", "xs"),
    "nested": ("row = [1]; s.clear_corner([row]); assert row == [0]", "grid[0][0] = 0", "grid[0] = [0]"),
    "dict": ("c = {'a': 1}; s.tally(c, key='a'); assert c == {'a': 2}", "counts.get(key, 0) + 1", "1"),
    "set": ("seen = set(); s.mark(seen=seen); assert seen == {1}", "seen.add(1)", "seen = {1}"),
    "array": ("a = np.ones(2); s.halve(a); assert a.sum() == 1", "array /= 2", "array = array / 2"),
    "constant": ("s.grow(SHARED); assert SHARED == [1, 0]", "xs.append(0)", "xs.clear()"),
    "plain": ("assert s.answer() == 42 and abs(s.answer() - 42) < 1 and s.answer() == pytest.approx(42)", "42", "41"),
    "named_tuple": ("p = s.corner(); assert p == (1, 2) and p.y == 2 and isinstance(p, s.Point)", '"x y"', '"y x"'),
    "date": ("assert s.tomorrow(datetime.date(2027, 1, 31)) == datetime.date(2027, 2, 1)", "days=1", "days=2"),
    "counter": ("assert s.letters('aab').most_common(1) == [('a', 2)]", "collections.Counter(text)", "{'a': 2}"),
    "frozendict": (
        "assert isinstance(s.frozen(), frozendict) and s.frozen() == {'a': [1]}",
        "frozendict(a=[1])",
        "dict(a=[1])",
    ),
    "deque": ("assert s.queue() == collections.deque([1])", "collections.deque([1])", "[1]"),
    "dtype": ("assert s.single().dtype == np.float32", ", np.float32", ""),
    "rows": ("b = s.board(); b[0][0] = 1; assert b[1][0] == 0", "[[0] * 2 for _ in range(2)]", "[[0] * 2] * 2"),
    "own_copy": ("b = Bank([]); b.history().append(1); assert b.history() == []", "list(self.log)", "self.log"),
    "kept_argument": ("log = []; b = Bank(log); b.note(); assert log == ['noted']", "log = log", "log = list(log)"),
    "attribute": ("b = Bank([]); b.log.append(1); assert b.history() == [1]", "list(self.log)", "[]"),
    "hasattr": ("assert not hasattr(s.full(), 'size') and not callable(s.full())", "is_open = list", "size = list"),
    "type": ("assert type(s.full()) == s.Box and type(s.full()).__name__ == 'Box'", "return Box(3)", "return Shape()"),
    "is_generator": ("assert inspect.isgenerator(s.few())", "yield from (1, 2)", "return iter((1, 2))"),
    "deepcopy": ("a = s.full(); b = copy.deepcopy(a); b[0] = 9; assert a[0] == 3", "Box(3)", "Box(9)"),
    "error_attribute": (
        "with pytest.raises(Overdrawn) as e: s.withdraw(15)\n    assert (e.value.short, e.value.message) == (5, 'too much')",
        "amount - 10",
        "amount",
    ),
    "error_escapes": ("assert s.answer() == 42", "return 42", "raise Overdrawn(1)"),
    "exit": (
        "with pytest.raises(SystemExit) as e: s.leave()\n    assert e.type == SystemExit and e.value.code == 3",
        "exit(3)",
        "exit()",
    ),
    "abstract": ("with pytest.raises(NotImplementedError): s.Shape().area()", "raise NotImplementedError", "pass"),
    "callback": ("assert s.apply(lambda x: x + 1, [1, 2]) == [2, 3]", "function(x) for", "x for"),
    "calls_back": ("assert s.apply(lambda b: len(b), [s.Box(1, 2)]) == [2]", "return len(self._items)", "return 0"),
    "bound_method": ("seen = []; s.apply(seen.append, [1]); assert seen == [1]", "function(x) for", "x for"),
    "callback_raises": ("assert s.safely(lambda: {}[1]) == 'caught'", "except LookupError", "except OSError"),
    "mock": (
        "f = mock.Mock(return_value=7); assert s.apply(f, [1]) == [7]; f.assert_called_once_with(1)",
        "function(x) for",
        "function(0) for",
    ),
    "mock_method": (
        "shop = mock.Mock(tax=2); shop.cost.return_value = 4; assert s.price(shop) == 8",
        " * shop.tax",
        "",
    ),
    "fake": ("assert s.price(Shop()) == 6", '"fig"', '"figs"'),
    "capsys": ("s.warn(); assert capsys.readouterr() == ('', 'careful\\n')", ", file=sys.stderr", ""),
    "redirect": (
        "with mock.patch('builtins.input', return_value='Al'), contextlib.redirect_stdout(io.StringIO()) as out: s.greet()\n"
        "    assert out.getvalue() == 'Hello, Al\\n'",
        '"Hello,"',
        '"Hello"',
    ),
    "patch_print": (
        "with mock.patch('builtins.print') as p, mock.patch('sys.stdin', io.StringIO('Al\\n')): s.greet()\n"
        "    p.assert_called_once_with('Hello,', 'Al')",
        '"Hello,", ',
        '"Hello, " + ',
    ),
    "stdin": ("monkeypatch.setattr('sys.stdin', io.StringIO('1\\n2\\n')); assert s.total() == 3", "sum(map", "max(map"),
    "patch_own": (
        "with mock.patch('hw.answer', return_value=1): assert s.twice() == 2\n    assert s.twice() == 84",
        "answer() * 2",
        "84",
    ),
    "monkeypatch_own": (
        "s.answer(); monkeypatch.setattr(s, 'answer', lambda: 2); assert s.twice() == 4",
        "answer() * 2",
        "84",
    ),
    "patch_library": (
        "with mock.patch('random.randint', return_value=9): assert s.roll() == 9",
        "random.randint(1, 6)",
        "4",
    ),
    "patch_through": (
        "with mock.patch('hw.time.sleep') as sleep: s.pause()\n    sleep.assert_called_with(30)",
        "sleep(30)",
        "sleep(0)",
    ),
    "seed": (
        "random.seed(4); a = [s.roll() for _ in range(9)]; random.seed(4); assert a == [random.randint(1, 6) for _ in a]",
        "(1, 6)",
        "(0, 5)",
    ),
    "environment": ("monkeypatch.setenv('CITY', 'Ulm'); assert s.home() == 'Ulm'", 'os.environ["CITY"]', '""'),
    "mock_open": (
        "with mock.patch('builtins.open', mock.mock_open(read_data='a\\nb')): assert s.count_lines('x') == 2",
        "readlines",
        "read",
    ),
    "reads_a_file": ("(p := tmp_path / 'in').write_text('a\\nb'); assert s.count_lines(p) == 2", "readlines", "read"),
    "writes_a_file": (
        "s.save(str(tmp_path / 'out')); assert (tmp_path / 'out').read_text() == 'saved'",
        '"saved"',
        '""',
    ),
    "moves": (
        "monkeypatch.chdir(tmp_path); s.save('here'); assert os.listdir() == ['here']",
        'open(path, "w")',
        'open("x", "w")',
    ),
    "signature": ("assert str(inspect.signature(s.scale)) == '(x, by=2)'", "by=2", "by=3"),
    "docstring": ("assert s.scale.__doc__", '"Multiplies."', "pass"),
    "source": ("assert 'for' not in inspect.getsource(s.scale)", "x * by", "sum(x for _ in range(by))"),
    "imported_value": ("assert LIMIT == 5", "LIMIT = 5", "LIMIT = 6"),
    "imported_name": ("assert LIMIT is not None", "LIMIT = 5", "LIMITS = 5"),
    "reload": (
        "s.LIMIT = 0; importlib.reload(s); assert s.LIMIT == 5",
        "LIMIT = 5",
        "LIMIT = globals().get('LIMIT', 5)",
    ),
    "own_fixture": ("assert box[-1] == len(box) - 1", "return self._items[index]", "return 0"),
    "process": (
        "done = subprocess.run([sys.executable, 'hw.py', 'a'], input='3', capture_output=True, text=True)\n"
        "    assert (done.stdout, done.returncode) == ('5\\n', 0)",
        "len(sys.argv)",
        "1",
    ),
    "process_crashes": (
        "done = subprocess.run([sys.executable, 'hw.py'], input=b'x', capture_output=True)\n"
        "    assert done.returncode == 1 and b'ValueError' in done.stderr",
        "int(input())",
        "len(input())",
    ),
}
CLASSES = {
    "pytest_class": (
        "class TestPytestClass:\n    def setup_method(self): self.box = s.full()\n    def test_it(self): assert self.box[0] == 3",
        "Box(3)",
        "Box(4)",
    ),
    "set_up": (
        "class TestSetUp(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls): cls.size = 1\n"
        "    def setUp(self): self.box = s.full()\n    def test_it(self): self.assertEqual(len(self.box), self.size)",
        "Box(3)",
        "Box()",
    ),
    "sub_test": (
        "class TestSubTest(unittest.TestCase):\n    def test_it(self):\n        for x in (2, 3):\n"
        "            with self.subTest(x=x): self.assertEqual(s.scale(x), 2 * x)",
        "x * by",
        "x + by",
    ),
    "decorated": (
        "class TestDecorated(unittest.TestCase):\n    @mock.patch('hw.answer', return_value=5)\n"
        "    def test_it(self, answer): self.assertEqual(s.twice(), 10); answer.assert_called_once()",
        "answer() * 2",
        "answer() + answer()",
    ),
}
FIXTURES = ("box", "capsys", "monkeypatch", "tmp_path")


def as_test(body):
    wanted = [fixture for fixture in FIXTURES if re.search(rf"\b{fixture}([.\[)]| /)", body)]
    return f"def test_it({', '.join(wanted)}):\n    {body}"


IDIOMS = {name: (as_test(body), *edit) for name, (body, *edit) in BODIES.items()} | CLASSES
