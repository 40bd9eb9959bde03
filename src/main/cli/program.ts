import { Command } from 'commander'
import { codeOf } from '../../shared/errors.ts'
import type { Installation } from '../system/installation.ts'
import { VERSION } from '../system/version.ts'
import { addApprovals } from './approvals.ts'
import { addCalls } from './calls.ts'
import { addChanges } from './changes.ts'
import { addClients } from './clients.ts'
import { addDoctor } from './doctor.ts'
import { addFrames } from './frames.ts'
import { addLogin } from './login.ts'
import { examples } from './options.ts'
import { proxyFlagList } from './proxy-flags.ts'
import { addScan } from './scan.ts'
import { addSessions } from './sessions.ts'
import { addStatus } from './status.ts'
import { addUi } from './ui.ts'
import { addValidate } from './validate.ts'
import { addWrap } from './wrap.ts'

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

  addUi(program, installation)
  addClients(program, installation)
  addWrap(program, installation)
  addSessions(program)
  addCalls(program)
  addFrames(program)
  addDoctor(program)
  addLogin(program)
  addScan(program)
  addValidate(program)
  addApprovals(program, installation)
  addChanges(program)
  addStatus(program)
  await program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' })
}
