"""The files that are made from the definitions' own fields. To write them all: python -m tests.generate"""

from pathlib import Path

from tests.generate import reference, schemas, stubs

ROOT = Path(__file__).parent.parent.parent
FILES = {
    "docs/rules.md": reference.page,
    "dqkit/rules/__init__.pyi": stubs.rules,
    "dqkit/core/constructors.pyi": stubs.constructors,
    "dqkit/schemas/rules.schema.json": schemas.rules,
    "dqkit/schemas/monitor.schema.json": schemas.monitor,
}
