#!/usr/bin/env bash
# Installs the command line by the commands in docs/cli.md, and has it install a model and answer.
#   tarball   from `npm pack` of the present build
#   git       from the last commit by its git URL, which builds everything afresh
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# npm takes its settings from these, so the commands run as they are printed.
export npm_config_prefix=$work/prefix npm_config_prefer_offline=true npm_config_loglevel=error
printed() { grep -o "npm install --global $1[^\`]*" "$root/docs/cli.md"; }

case ${1:-} in
  tarball)
    npm pack --silent --ignore-scripts "$root"
    command=$(printed tributary-)
    ;;
  git)
    command=$(printed git+URL)
    command=${command/URL/'"file://$root"'}
    ;;
  *)
    echo "Usage: $0 tarball|git" >&2
    exit 2
    ;;
esac
eval "$command"

fixture=$root/app/testing/fixtures/tiny
first_case() { node -p "require(process.argv[1]).cases[0].$1.join()" "$fixture/expected/cases.json"; }
export TRIBUTARY_HOME=$work/home
prefix/bin/tributary install "$fixture/checkpoint" --name tiny
expected=$(first_case 'greedy_tokens.slice(0, 4)')
answer=$(prefix/bin/tributary generate --model tiny --ids "$(first_case tokens)" \
  --max-tokens 4 --temperature 0 --device cpu --json)
if [[ $answer != *"\"ids\":[$expected]"* ]]; then
  echo "Expected the tokens $expected, but got $answer" >&2
  exit 1
fi
if ! grep -q 'Started in a command' home/logs/engine.log; then
  echo 'The command line wrote no log.' >&2
  exit 1
fi
echo "Installed from $1, tributary gives the reference's tokens."
