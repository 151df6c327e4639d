# A GitHub Actions workflow from a pull request to production. Save it as .github/workflows/review.yml.
#
#   pull request -> a comment says which hosts it changes, and how. No host and no key is needed.
#   merge        -> a dry run on the hosts is saved as a plan, and shown in the run's summary.
#   approval     -> just that plan is applied, in batches.
#
# It needs:
#   XSSH_DEB_URL   a repository variable: where you keep the .deb from `just dist`
#   XSSH_PLAN_KEY  a repository secret, from `openssl rand -hex 32`
#   production     an environment with required reviewers, who are the ones that approve a plan
#   a self-hosted runner with xssh, the SSH and decryption keys, and a route to the hosts.
#                  Keep pull requests off it, since a tree's templates can run commands there.
name: review
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: review-${{ github.ref }}
jobs:
  comment:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the pull request as merged, and HEAD^, the branch that it goes into
          persist-credentials: false
      - name: Install xssh
        env:
          XSSH_DEB_URL: ${{ vars.XSSH_DEB_URL }}
        run: curl -fsSLo /tmp/xssh.deb "$XSSH_DEB_URL" && sudo dpkg -i /tmp/xssh.deb
      - name: Compare every host
        # The status 10 only says that some host differs.
        run: xssh --offline --no-decrypt '*' state.diff HEAD^ --report "$RUNNER_TEMP/comment.md" || [ $? -eq 10 ]
      - name: Show the differences
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # The token of a fork's pull request cannot write, so that has only the summary.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"

  plan:
    if: github.event_name == 'push'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Plan
        env:
          XSSH_PLAN_KEY: ${{ secrets.XSSH_PLAN_KEY }}
        run: xssh '*' state.apply test=True --out=plan --save-plan "$RUNNER_TEMP/fleet.plan" --report "$RUNNER_TEMP/plan.md"
      - name: Show the plan
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/fleet.plan
          retention-days: 7

  apply:
    needs: plan
    runs-on: self-hosted
    environment: production
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}
      - name: Apply
        env:
          XSSH_PLAN_KEY: ${{ secrets.XSSH_PLAN_KEY }}
        run: xssh --apply-plan "$RUNNER_TEMP/fleet.plan" --out=plan --batch-size 25% --max-fail 0 --report "$RUNNER_TEMP/applied.html"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: applied
          path: ${{ runner.temp }}/applied.html
