"""The main job, from an empty repository, with the real npm, tsc, ESLint and Vitest."""

import json
import shutil
import subprocess

import pytest

REQUEST = (
    "Build a small API with authentication. Use TypeScript. Add unit and integration tests. Do not change the "
    "public API without approval. The project is complete when all tests and lint checks pass."
)
CHECKS = ["npm run typecheck", "npm run lint", "npm test"]
TOOLS = ["typescript@5", "eslint@9", "typescript-eslint@8", "vitest@3", "vite@6", "@types/node@20"]
SCRIPTS = {"typecheck": "tsc --noEmit", "lint": "eslint .", "test": "vitest run"}
COMPILER = {"strict": True, "module": "nodenext", "target": "es2022", "skipLibCheck": True}

WORK = {
    "scaffold": {
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps({"name": "api", "private": True, "type": "module", "scripts": SCRIPTS}),
        "tsconfig.json": json.dumps({"compilerOptions": COMPILER}),
        "eslint.config.js": 'import ts from "typescript-eslint";\nexport default ts.configs.recommended;\n',
        "src/config.ts": """
            export function portFrom(text: string | undefined): number {
              return text ? Number(text) : 3000;
            }
            """,
        "test/config.test.ts": """
            import { expect, test } from "vitest";
            import { portFrom } from "../src/config.js";

            test("the port has a default", () => expect([portFrom("80"), portFrom("")]).toEqual([80, 3000]));
            """,
    },
    "auth": {
        "src/auth.ts": """
            import { randomBytes, scryptSync, timingSafeEqual } from "node:crypto";

            export function hashPassword(password: string, salt = randomBytes(8).toString("hex")): string {
              return `${salt}:${scryptSync(password, salt, 32).toString("hex")}`;
            }

            export function checkPassword(password: string, stored: string): boolean {
              const again = hashPassword(password, stored.split(":")[0]);
              return timingSafeEqual(Buffer.from(again), Buffer.from(stored));
            }
            """,
        "test/auth.test.ts": """
            import { expect, test } from "vitest";
            import { checkPassword, hashPassword } from "../src/auth.js";

            test("only the right password is accepted", () => {
              const password = "correct horse battery staple";
              const stored = hashPassword(password);
              expect([checkPassword(password, stored), checkPassword("wrong", stored)]).toEqual([true, false]);
            });
            """,
    },
    "api": {
        "src/api.ts": """
            import { checkPassword } from "./auth.js";

            export function login(users: Map<string, string>, name: string, password: string): number {
              const stored = users.get(name);
              return stored && checkPassword(password, stored) ? 200 : 401;
            }
            """,
        "test/api.test.ts": """
            import { expect, test } from "vitest";
            import { login } from "../src/api.js";
            import { hashPassword } from "../src/auth.js";

            test("login answers 200 or 401", () => {
              const users = new Map([["ann", hashPassword("Passw0rd!")]]);
              expect([login(users, "ann", "Passw0rd!"), login(users, "bob", "Passw0rd!")]).toEqual([200, 401]);
            });
            """,
    },
    "server": {
        "src/server.ts": """
            import { createServer, type Server } from "node:http";
            import { text } from "node:stream/consumers";
            import { login } from "./api.js";

            export function serve(users: Map<string, string>): Server {
              return createServer(async (request, response) => {
                const { name, password } = JSON.parse(await text(request));
                response.writeHead(login(users, name, password)).end();
              });
            }
            """,
        "test/server.integration.test.ts": """
            import { once } from "node:events";
            import type { AddressInfo } from "node:net";
            import { expect, test } from "vitest";
            import { hashPassword } from "../src/auth.js";
            import { serve } from "../src/server.js";

            test("a user logs in over HTTP", async () => {
              const server = serve(new Map([["ann", hashPassword("hunter2")]])).listen(0, "127.0.0.1");
              await once(server, "listening");
              const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
              const body = JSON.stringify({ name: "ann", password: "hunter2" });
              expect((await fetch(url, { method: "POST", body })).status).toBe(200);
              server.close();
            });
            """,
    },
}


def plan():
    phases = [
        {
            "id": name,
            "goal": f"Write {', '.join(files)}",
            "dependencies": list(WORK)[:number],
            "allowedScope": [*files, "package-lock.json"],
            "acceptanceCommands": CHECKS,
            "requiresApproval": name == "api",
        }
        for number, (name, files) in enumerate(WORK.items())
    ]
    contract = {"goal": "Build a small API with authentication", "deliverables": ["src/server.ts"]}
    return {"contract": {**contract, "doneWhen": ["All tests and lint checks pass"]}, "phases": phases}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_operator_is_needed_only_to_approve_the_api(repo):
    def run(*arguments, stdin=""):
        result = repo.spawn(*arguments, "--json", stdin=stdin)
        assert result.code == 0, result.text
        return result.json

    run("init", stdin=REQUEST)
    run("plan", "save", "-", stdin=json.dumps(plan()))
    for name, files in WORK.items():
        run("start", name)
        repo.write(files)
        if name == "scaffold":
            install = ["npm", "install", "--save-dev", "--ignore-scripts", "--no-audit", "--no-fund", *TOOLS]
            subprocess.run(install, cwd=repo.root, check=True, capture_output=True)
        if name == "api":
            assert repo.spawn("checkpoint", "-m", "Add api", "--json").json["status"] == "AWAITING_APPROVAL"
            run("approve", "api", "--yes")
        if run("status")["activePhase"]:
            run("checkpoint", "-m", f"Add {name}")
    if any(phase["status"] == "REVERIFY_REQUIRED" for phase in run("status")["phases"]):
        run("checkpoint", "--stale")

    assert run("complete")["passed"] and run("verify", "--replay")["passed"]
    assert repo.git("status", "--porcelain") == ""
    assert "package-lock.json" in repo.git("ls-files") and "node_modules" not in repo.git("ls-files")
