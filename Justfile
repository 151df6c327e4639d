# List the recipes.
default:
    @just --list

# Take examples/fleet through a highstate, a diff, an orchestration and a rollback, on SSH hosts that run in process.
demo:
    go run ./examples/demo

# Run all tests. Those that need root or a missing tool skip.
test:
    go test ./...

# Run the linters and the type checkers.
lint:
    go vet ./...
    golangci-lint run
    ruff check .
    mypy internal/salt/plugin/python tools

# Rewrite the reference from the source.
generate:
    go generate ./...

# Install what is needed, then lint and test as CI does. Needs root on Debian.
ci:
    bash .ci/run

# Build the release archives and packages in dist/. Needs GNU tar. With a PLATFORM, such as linux-amd64, only that one.
[positional-arguments]
dist *PLATFORM:
    bash packaging/dist.sh "$@"

# Time xssh beside its peers, and at scale. Needs root on Debian. TREE is a folder with salt/ and pillar/.
bench TREE="":
    bash tools/bench.sh {{ quote(TREE) }}
