#!/usr/bin/env python3
"""Draw the converged times that race_server.py printed, read from stdin, as an SVG bar chart on stdout."""

import json
import sys

LABELS = {"salt-ssh": "salt-ssh 3008", "mitogen": "Ansible with Mitogen", "ansible": "Ansible"}
LEFT, LONGEST, ROW, TOP = 170, 400, 30, 44


def main() -> None:
    results = json.loads(sys.stdin.read().splitlines()[-1])
    ratios = sorted((figures["converged"] / figures["floor"], LABELS.get(tool, tool)) for tool, figures in results.items())
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{TOP + ROW * len(ratios) + 8}" font-family="sans-serif" font-size="14">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print('<text x="12" y="24" font-weight="bold">A converged server of 233 states, in multiples of "ssh host true"</text>')
    for row, (ratio, label) in enumerate(ratios):
        y, width = TOP + row * ROW, max(2, LONGEST * ratio / ratios[-1][0])
        print(f'<text x="{LEFT - 10}" y="{y + 15}" text-anchor="end">{label}</text>')
        print(f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="20" fill="{"#1a7f37" if label == "xssh" else "#8c959f"}"/>')
        print(f'<text x="{LEFT + width + 8:.0f}" y="{y + 15}">{ratio:.1f}x</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
