"""Publish a folder as a one-layer OCI image, in the paths that a registry serves."""

import argparse
import hashlib
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Blob:
    kind: str
    content: bytes

    def digest(self) -> str:
        return "sha256:" + hashlib.sha256(self.content).hexdigest()

    def descriptor(self) -> dict[str, object]:
        return {
            "mediaType": media_type(self.kind),
            "digest": self.digest(),
            "size": len(self.content),
        }


def media_type(kind: str) -> str:
    return f"application/vnd.oci.image.{kind}"


def make_layer(root: Path) -> Blob:
    tar = ["tar", "--create", "--owner=0", "--group=0", "--directory", str(root), "."]
    return Blob("layer.v1.tar", subprocess.check_output(tar))


def make_config(layer: Blob, entrypoint: list[str], cmd: list[str]) -> Blob:
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": [f"PATH={SEARCH_PATH}"], "Entrypoint": entrypoint, "Cmd": cmd},
        "rootfs": {"type": "layers", "diff_ids": [layer.digest()]},
    }
    return Blob("config.v1+json", json.dumps(config).encode())


def make_manifest(layer: Blob, config: Blob) -> Blob:
    kind = "manifest.v1+json"
    manifest = {
        "schemaVersion": 2,
        "mediaType": media_type(kind),
        "config": config.descriptor(),
        "layers": [layer.descriptor()],
    }
    return Blob(kind, json.dumps(manifest).encode())


def store(path: Path, blob: Blob) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(blob.content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--registry", type=Path, required=True)
    parser.add_argument("--entrypoint", action="append", default=[])
    parser.add_argument("--cmd", action="append", default=[])
    parser.add_argument("references", nargs="+", metavar="REPOSITORY:TAG")
    args = parser.parse_args()

    layer = make_layer(args.root)
    config = make_config(layer, args.entrypoint, args.cmd)
    manifest = make_manifest(layer, config)
    for reference in args.references:
        repository, tag = reference.split(":")
        folder = args.registry / repository
        for blob in (layer, config):
            store(folder / "blobs" / blob.digest(), blob)
        for name in (tag, manifest.digest()):
            store(folder / "manifests" / name, manifest)


if __name__ == "__main__":
    main()
