"""Serves all-MiniLM-L6-v2 on loopback as an OpenAI-compatible /v1/embeddings, and prints its address.

Usage: minilm.py FOLDER. The model is downloaded into FOLDER, where vectors are also kept by the digest of their text.
"""

import hashlib
import json
import os
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

folder = sys.argv[1]


def fetch(name):
    path = os.path.join(folder, name)
    return path if os.path.exists(path) else hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_dir=folder)


onnxruntime.disable_telemetry_events()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
model = onnxruntime.InferenceSession(fetch("onnx/model.onnx"), options, providers=["CPUExecutionProvider"])
tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)  # The model's own max_seq_length.
kept = sqlite3.connect(os.path.join(folder, "vectors.db"), timeout=60, isolation_level=None)
kept.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")


def embed(text):
    digest = hashlib.sha256(text.encode()).digest()
    if row := kept.execute("SELECT vector FROM vectors WHERE digest = ?", [digest]).fetchone():
        return np.frombuffer(row[0], np.float32)
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    states = model.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)})[0]
    vector = states[0].mean(axis=0)
    vector /= np.linalg.norm(vector)
    kept.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [digest, vector.tobytes()])
    return vector


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": i, "embedding": embed(text).tolist()} for i, text in enumerate(texts)]
        body = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
