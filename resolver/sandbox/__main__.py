"""Regenerate the bundled snapshot of the sample: `python -m resolver.sandbox`."""

import json

from resolver.sandbox.control_plane import Sandbox
from resolver.sandbox.sample import SAMPLE_SNAPSHOT, create_sample, dump_sample


def main() -> None:
    with Sandbox(progress=print) as sandbox:
        create_sample(sandbox)
        items = dump_sample(sandbox)
    # An object per line keeps the file short and its diffs readable.
    lines = ",\n".join(json.dumps(item) for item in items)
    SAMPLE_SNAPSHOT.write_text(f'{{"apiVersion": "v1", "kind": "List", "items": [\n{lines}\n]}}\n')
    print(f"Wrote {len(items)} objects to {SAMPLE_SNAPSHOT}")


if __name__ == "__main__":
    main()
