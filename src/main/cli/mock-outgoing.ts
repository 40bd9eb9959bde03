import { Option, type Command } from 'commander'
import type { RecordFlags, TestFlags } from './mock-run.ts'
import { duration, examples, jsonOption } from './options.ts'

const tcpOption = (help: string) =>
  new Option('--tcp <spec>', help).argParser((spec: string, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    spec,
  ])

export function addOutgoingMocks(mock: Command): void {
  mock
    .command('record')
    .description('run a command, and save its calls to APIs and databases')
    .usage('[options] -- COMMAND...')
    .argument('<command...>', 'the program to run')
    .option('--path <folder>', "where to save the file (default: the data folder's mocks/outgoing)")
    .option('--duration <time>', 'stop the command after this long', duration)
    .addOption(
      tcpOption('PROTOCOL:LISTEN_PORT:HOST:PORT of a redis, postgres or mysql server; may be repeated'),
    )
    .option('--reveal', 'keep likely secrets in bodies and results')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'sluice mock record --path mocks -- python app.py',
        'PGPORT=15432 sluice mock record --tcp postgres:15432:localhost:5432 --duration 2m -- npm start',
      ),
    )
    .action(async (command: string[], flags: RecordFlags) =>
      process.exit(await (await import('./mock-run.ts')).record(command, flags)),
    )

  mock
    .command('test')
    .description('run a command against recorded calls, with the real services gone')
    .usage('FILE [options] -- COMMAND...')
    .argument('<file>', 'what "mock record" saved')
    .argument('<command...>', 'the program to run')
    .option('--fallback-on-miss', 'send what has no entry to the real service')
    .addOption(tcpOption("PROTOCOL:LISTEN_PORT:HOST:PORT, in place of the file's own; may be repeated"))
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'sluice mock test mocks/github-repos.yaml -- python app.py',
        'sluice replay last -- sluice mock test mocks/github-repos.yaml -- node server.js',
      ),
    )
    .action(async (file: string, command: string[], flags: TestFlags) =>
      process.exit(await (await import('./mock-run.ts')).test(file, command, flags)),
    )
}
