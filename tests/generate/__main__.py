from tests.generate import FILES, ROOT

for path, make in FILES.items():
    (ROOT / path).write_text(make(), encoding="utf-8")
