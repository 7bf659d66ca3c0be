#!/usr/bin/env bash
# Finds a picture's edges with one Run call. Writes them as a PNG, and prints the picture's statistics as JSON.
# Usage: examples/grpcurl/edges.sh PICTURE EDGES.png [HOST:PORT]    It needs grpcurl and jq, and no proto file.
set -euo pipefail

response=$(grpcurl -plaintext -max-msg-sz 268435456 -d @ "${3:-127.0.0.1:7470}" tilewire.v1.VisionGraph/Run <<JSON
{"graph": {"inputs": [{"name": "gray", "format": "u8"}],
           "nodes": [{"op": "mean_stddev", "inputs": ["gray"], "outputs": ["mean", "stddev"]},
                     {"op": "gaussian_3x3", "inputs": ["gray"], "outputs": ["blurred"]},
                     {"op": "sobel_3x3", "inputs": ["blurred"], "outputs": ["gx", "gy"]},
                     {"op": "magnitude", "inputs": ["gx", "gy"], "outputs": ["strength"]},
                     {"op": "threshold", "inputs": ["strength"], "outputs": ["edges"], "params": {"value": 100}}],
           "outputs": ["edges", "mean", "stddev"]},
 "inputs": {"gray": {"encoded": "$(base64 -w0 "$1")"}},
 "outputEncodings": {"edges": "png"}}
JSON
)
jq -r .outputs.edges.encoded <<<"$response" | base64 -d >"$2"
jq -c '.outputs | {mean: .mean.scalar.real, stddev: .stddev.scalar.real}' <<<"$response"
