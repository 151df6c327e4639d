# A GitHub Actions workflow for a Salt directory: on every push, compile every
# roster host without connecting to any. Save it as .github/workflows/check.yml.
name: check
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install xssh
        # XSSH_DEB_URL is a repository variable: where you keep the .deb from `just dist`.
        env:
          XSSH_DEB_URL: ${{ vars.XSSH_DEB_URL }}
        run: curl -fsSLo /tmp/xssh.deb "$XSSH_DEB_URL" && sudo dpkg -i /tmp/xssh.deb
      - name: Compile every host
        run: xssh --offline '*' state.check --report check.xml --report check.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: check
          path: check.*
