import { redactCommand } from '../journal/redact.ts'

const RUNNERS =
  /^(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|node(?:js)?|tsx|uvx?|pipx|python[\d.]*|py|docker|podman|cmd|env|java|dotnet|go|cargo|ruby|php)$/i
const RUNNER_WORDS = /^(?:run|exec|dlx|tool|x|\/[cdsk])$/i
const FLAGS_WITH_VALUE = new Set(
  '-e --eval --env --env-file -v --volume --mount --name --network -p --package -w --workdir -u --user --platform -r --require --import --from --with --python --directory --project'.split(
    ' ',
  ),
)
const INLINE_SCRIPT = /^(?:-c|-e|--eval)$/
const GENERIC = /^(?:index|main|__main__|server|cli|app|mcp|dist|build|src|bin|lib|out|\.{0,2})$/i

/** The last telling part of a path, package or image: `@scope/server-git@1.2` gives `server-git`. */
function stem(word: string): string {
  const parts = word
    .split(/[\\/]/)
    .map((part) =>
      part
        .replace(/(?<=.)(?:@|:|==).*$/, '')
        .replace(/^@|\.(?:[cm]?[jt]s|py|rb|php|sh|jar|dll|exe|cmd|bat)$/i, ''),
    )
  const last = parts.at(-1) ?? word
  return /^(?:index|main|__main__|cli|mcp|\.?)$/.test(last)
    ? (parts.findLast((part) => !GENERIC.test(part)) ?? last)
    : last
}

/** A name for a server that was given none: what the command runs, rather than the `npx` that runs it. */
export function nameFromCommand(command: readonly string[]): string {
  const words = redactCommand(command)
  let name = 'server'
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? ''
    if (INLINE_SCRIPT.test(word) && !/docker|podman/.test(name)) break
    if (FLAGS_WITH_VALUE.has(word)) index++
    else if (index === 0 || !(word.startsWith('-') || /^\w+=/.test(word) || RUNNER_WORDS.test(word))) {
      name = stem(word) || name
      if (!RUNNERS.test(name)) break
    }
  }
  return name
}
