import { Option, type Command } from 'commander'
import type { Installation } from '../system/installation.ts'
import { addUpstreamFlags } from './login.ts'
import type { CreateFlags } from './mock-create.ts'
import type { ServeFlags } from './mock-serve.ts'
import { addOutgoingMocks } from './mock-outgoing.ts'
import { examples, jsonOption, wholeNumber } from './options.ts'

export function addMock(program: Command, installation: Installation): void {
  const mock = program
    .command('mock')
    .description("make and run stand-ins: for a server, or for a program's APIs and databases")
    .addHelpText('after', examples('sluice mock create last -o notes.yaml', 'sluice mock serve notes.yaml'))

  mock
    .command('create')
    .description('write a mock file from a session, a recording or a catalogue')
    .argument('<source>', 'a session id, "last", an exported recording, or what "scan --format json" wrote')
    .option('-o, --output <file>', 'write to this file instead of stdout')
    .option('--force', 'replace that file if it exists')
    .option('--reveal', 'keep likely secrets')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples('sluice mock create last -o notes.yaml', 'sluice mock create catalogue.json -o notes.yaml'),
    )
    .action(async (source: string, flags: CreateFlags) =>
      (await import('./mock-create.ts')).create(source, flags),
    )

  const serve = mock
    .command('serve')
    .description('be the MCP server that a mock file or a catalogue describes')
    .usage('FILE [options] [--fallback-on-miss -- COMMAND...]')
    .argument('<file>', 'a mock file or a catalogue')
    .argument('[command...]', 'the command that starts the real server')
    .addOption(
      new Option('--transport <transport>', 'what the client speaks')
        .choices(['stdio', 'http', 'sse'])
        .default('stdio'),
    )
    .option('--port <port>', 'the port to listen on (default: a free one)', wholeNumber(65_535))
    .option('--bind <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--token <token>', 'a bearer token that clients must send; required off loopback')
    .option('--fallback-on-miss', 'send what has no entry to the real server')
    .option('--upstream <url>', 'a remote real server, in place of a command')
    .option('--report <file>', 'at the end, write what was replayed, missed and unused as JSON')
    .option('--fail-on-miss', 'exit with 1 if any request had no entry')
    .addHelpText(
      'after',
      examples(
        'sluice mock serve notes.yaml',
        'sluice mock serve notes.yaml --transport http --port 7420 --report report.json',
        'sluice mock serve notes.yaml --fallback-on-miss -- python server.py',
      ),
    )
  const upstreamFlags = addUpstreamFlags(serve)
  serve.action(async (file: string, command: string[], flags: ServeFlags) => {
    const real = {
      command,
      flags: { ...upstreamFlags(), ...(flags.upstream !== undefined && { upstream: flags.upstream }) },
    }
    process.exit(await (await import('./mock-serve.ts')).serveMock(file, real, flags, installation))
  })

  addOutgoingMocks(mock)
}
