import json

SOURCES = {"app/src/pages/a.ts", "app/src/pages/deep/b.ts", "app/src/other.ts", "lib/index.ts"}
PAGES = {"app/src/pages/a.ts", "app/src/pages/deep/b.ts"}
ALL_OF_APP = SOURCES - {"lib/index.ts"}


def test_imports_by_pattern_link_every_file_that_they_may_match(links):
    expected = {
        "import.meta.glob('./pages/**/*.ts', { eager: true })": PAGES,
        "import.meta.glob<Page>(['./pages/deep/*.ts', '!./other.ts'])": {"app/src/pages/deep/b.ts"},
        "import.meta.glob('./*.ts', { base: './pages' })": PAGES,
        "import.meta.glob('/src/pages/*.{ts,js}')": PAGES,
        "import.meta.glob('$pages/*.ts')": ALL_OF_APP,
        "import.meta.globEager('@pages/*.ts')": PAGES,
        "require.context('./pages', true, /ts$/)": PAGES,
        "import.meta.webpackContext('../src/pages/')": PAGES,
        "require.context(process.env.PAGES)": ALL_OF_APP,
        "import(`./pages/${name}/b.ts`)": PAGES,
        "run(new URL(`./pages/${name}.ts`, import.meta.url))": PAGES,
        "require('./pages/' + name)": PAGES,
        "import(`unknown-alias/${name}`)": ALL_OF_APP,
        "import(`lib/${name}`)": {"lib/index.ts"},
        "import(`dayjs/locale/${name}`)": set(),
    }
    settings = {
        "app/package.json": json.dumps({"dependencies": {"dayjs": "1"}}),
        "app/tsconfig.json": json.dumps({"compilerOptions": {"paths": {"@pages/*": ["./src/pages/*"]}}}),
        "lib/package.json": json.dumps({"name": "lib"}),
    }
    users = {f"app/src/use{number}.ts": code for number, code in enumerate(expected)}
    found = links(dict.fromkeys(SOURCES, "") | settings | users)
    assert {code: found[path] & SOURCES for path, code in users.items()} == expected


def test_a_test_that_loads_a_pattern_is_chosen_beside_one_that_imports_by_name(repo, change):
    repo.commit(
        {
            "src/rules/a.js": "export function a() { return 1 }",
            "src/all.js": "export const rules = import.meta.glob('./rules/*.js', { eager: true })",
            "a.test.js": "import { a } from './src/rules/a.js'\ntest('a', () => a())",
            "all.test.js": "import { rules } from './src/all.js'\ntest('all', () => rules)",
        }
    )
    impact = change({"src/rules/a.js": "export function a() { return 2 }"})
    assert (sorted(impact.tests), impact.complete) == (["a.test.js", "all.test.js"], True)


def test_a_component_that_the_graph_cannot_read_makes_the_answer_incomplete(repo, change):
    tested = {f"{name}.test.js": f"import './{name}.js'" for name in ("cart", "tax")}
    repo.commit({"cart.js": "", "tax.js": "", "Cart.vue": "<script>import './cart'</script>", **tested})
    assert "Cart.vue may import cart.js" in change({"cart.js": "export const a = 1"}).reasons[0]
    assert change({"tax.js": "export const a = 1"}).complete
