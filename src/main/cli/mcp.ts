import { Option, type Command } from 'commander'
import { dataFolder } from '../system/home.ts'
import { duration, examples } from './options.ts'
import { signalled } from './signalled.ts'

const NAMING_MS = 10_000

interface Flags {
  allowRun?: boolean
  namingTimeout: number
}

async function serve({ allowRun, namingTimeout }: Flags): Promise<void> {
  const { serveAgentTools } = await import('../agent/server.ts')
  if (!allowRun) return serveAgentTools()
  const { MockTools } = await import('../agent/mock-tools.ts')
  const mockTools = new MockTools(dataFolder(), namingTimeout)
  // However the client leaves, what is being recorded is saved first.
  const end = () => void mockTools.stop().then(() => process.exit(0))
  process.stdout.removeAllListeners('error').on('error', end)
  void signalled().then(end)
  serveAgentTools(mockTools)
}

export function addMcp(program: Command): void {
  program
    .command('mcp')
    .description('let a coding agent read the recorded traffic, as an MCP server on stdio')
    .option('--allow-run', 'add mock_record, mock_test and list_mocks, with which it can run any command')
    .addOption(
      new Option('--naming-timeout <time>', "how long the client's model has to name a new mock")
        .argParser(duration)
        .default(NAMING_MS, '10s'),
    )
    .addHelpText(
      'after',
      examples('sluice mcp', 'claude mcp add sluice -- sluice mcp --allow-run') +
        '\n\nWithout --allow-run its tools only read. Secrets are removed.',
    )
    .action(serve)
}
