import { Command } from 'commander'
import { codeOf } from '../../shared/errors.ts'
import type { Installation } from '../system/installation.ts'
import { VERSION } from '../system/version.ts'
import { examples } from './options.ts'
import { proxyFlagList } from './proxy-flags.ts'

type AddCommands = (program: Command, installation: Installation) => void

/** In the order of the help. Only the one that is called is loaded. */
const COMMANDS: [names: string[], load: () => Promise<AddCommands>][] = [
  [['ui'], async () => (await import('./ui.ts')).addUi],
  [['clients'], async () => (await import('./clients.ts')).addClients],
  [['wrap', 'unwrap'], async () => (await import('./wrap.ts')).addWrap],
  [['sessions'], async () => (await import('./sessions.ts')).addSessions],
  [['calls'], async () => (await import('./calls.ts')).addCalls],
  [['frames'], async () => (await import('./frames.ts')).addFrames],
  [['export', 'import'], async () => (await import('./share.ts')).addShare],
  [['doctor'], async () => (await import('./doctor.ts')).addDoctor],
  [['diff'], async () => (await import('./diff.ts')).addDiff],
  [['mcp'], async () => (await import('./mcp.ts')).addMcp],
  [['replay'], async () => (await import('./replay.ts')).addReplay],
  [['login', 'logout'], async () => (await import('./login.ts')).addLogin],
  [['scan'], async () => (await import('./scan.ts')).addScan],
  [['mock'], async () => (await import('./mock.ts')).addMock],
  [['gateway'], async () => (await import('./gateway.ts')).addGateway],
  [['validate'], async () => (await import('./validate.ts')).addValidate],
  [['approvals'], async () => (await import('./approvals.ts')).addApprovals],
  [['changes'], async () => (await import('./changes.ts')).addChanges],
  [['status'], async () => (await import('./status.ts')).addStatus],
]

function proxyHelp(): string {
  const rows = proxyFlagList().map(([name, { short, value, help }]) => ({
    usage: [short && `-${short},`, `--${name}`, value].filter(Boolean).join(' '),
    help,
  }))
  const width = Math.max(...rows.map(({ usage }) => usage.length))
  return ['\nProxy flags:', ...rows.map(({ usage, help }) => `  ${usage.padEnd(width)}  ${help}`)].join('\n')
}

export async function runProgram(args: string[], installation: Installation): Promise<void> {
  // The reader has seen enough, as `head` does.
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1))

  const program = new Command('sluice')
    .description('A traffic inspector for the Model Context Protocol.')
    .usage(
      '[proxy flags] -- COMMAND...\n       sluice [proxy flags] --upstream URL\n       sluice <command> [options]',
    )
    .version(VERSION, '-v, --version')
    .enablePositionalOptions()
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'sluice:')) })
    .showHelpAfterError('Add --help for usage and examples.')
    .addHelpText('after', proxyHelp())
    .addHelpText(
      'after',
      examples(
        'sluice -- npx -y @modelcontextprotocol/server-everything',
        'sluice --name files --filter-stdout -- python server.py',
        'sluice --upstream https://mcp.example.com/mcp --header-env Authorization=MY_TOKEN',
        'sluice --transport http --port 7420 -- npx my-server',
        'sluice ui --demo',
        'sluice doctor -- python server.py',
        'sluice calls --session last --filter status:error',
      ) + '\n\nData lives in $SLUICE_HOME, by default ~/.sluice.',
    )

  const wanted = COMMANDS.filter(([names]) => names.includes(args[0] ?? ''))
  for (const [, load] of wanted.length > 0 ? wanted : COMMANDS) (await load())(program, installation)
  await program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' })
}
