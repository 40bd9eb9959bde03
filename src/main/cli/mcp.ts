import type { Command } from 'commander'
import { examples } from './options.ts'

async function serve(): Promise<void> {
  const { serveAgentTools } = await import('../agent/server.ts')
  serveAgentTools()
}

export function addMcp(program: Command): void {
  program
    .command('mcp')
    .description('let a coding agent read the recorded traffic, as an MCP server on stdio')
    .addHelpText(
      'after',
      examples('sluice mcp', 'claude mcp add sluice -- sluice mcp') +
        '\n\nIts tools only read, and secrets are removed.',
    )
    .action(serve)
}
