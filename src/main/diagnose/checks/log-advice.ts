import type { SessionDetail } from '../../../shared/model.ts'

const LANGUAGES: [program: RegExp, advice: string][] = [
  [
    /^(?:npm|pnpm|yarn)$/,
    'Use console.error, not console.log. A package manager also prints the script that it runs: give it --silent, or start node directly.',
  ],
  [/^(?:node|nodejs|npx|bunx?|deno|tsx|ts-node)$|\.[cm]?[jt]s$/, 'Use console.error, not console.log.'],
  [
    /^(?:python[\d.]*|py|uvx?|pipx|poetry)$|\.py$/,
    'Use print(…, file=sys.stderr), and give logging no handler on sys.stdout.',
  ],
  [/^go$|\.go$/, 'Use log.Print or fmt.Fprintln(os.Stderr, …), not fmt.Println.'],
  [/^cargo$/, 'Use eprintln!, not println!, and give the logger std::io::stderr.'],
  [
    /^(?:java|mvn|gradlew?)$|\.jar$/,
    'Use System.err, point the console logger at it, and turn off any start-up banner.',
  ],
  [
    /^dotnet$|\.dll$/,
    'Use Console.Error, and set LogToStandardErrorThreshold to Trace on the console logger.',
  ],
  [/^ruby$|\.rb$/, 'Use warn or $stderr.puts, not puts.'],
  [/^php$|\.php$/, 'Use fwrite(STDERR, …), not echo.'],
  [/^(?:ba|z|da)?sh$|\.sh$/, 'Add >&2 to each echo, in the script and in any shell profile that it reads.'],
]

/** How to log to stderr in the language that the server seems to be written in. */
export function logAdvice({ command, filtersStdout, listener }: SessionDetail): string {
  const names = (command ?? []).map((word) =>
    word.replace(/^.*[\\/]/s, '').replace(/\.(?:exe|cmd|bat)$/i, ''),
  )
  const language = LANGUAGES.find(([program]) => names.some((name) => program.test(name)))
  return [
    'Make the server log to stderr.',
    ...(language ? [language[1]] : []),
    ...(filtersStdout || listener ? [] : ['If you cannot change it, give Sluice --filter-stdout.']),
  ].join(' ')
}
