# A GitHub Actions workflow that spreads a highstate over four machines and
# merges their reports. The runners need xssh, a key and a route to the hosts.
name: deploy
on: workflow_dispatch
permissions:
  contents: read
concurrency: deploy
jobs:
  apply:
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - run: xssh '*' state.highstate --shard "$SHARD/4" --report "shard-$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
  merge:
    runs-on: self-hosted
    needs: apply
    if: always()
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: reports-${{ github.run_id }}
      # Fails if any host did, and if a shard left no report.
      - run: xssh --merge-reports "reports-$GITHUB_RUN_ID"/shard-*.json --report fleet.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: fleet
          path: fleet.html
