// The command line's entry. A client waits on the wrapper's start, so that loads nothing of the other commands.
import { isProxyCall, runProxy } from './cli/proxy.ts'
import { reportFailure } from './cli/failure.ts'
import { receiveClientEnvironment } from './system/client-environment.ts'
import { installationAt } from './system/installation.ts'

const installation = installationAt(import.meta.dirname)

async function run(args: string[]): Promise<void> {
  if (isProxyCall(args)) process.exit(await runProxy(args, installation))
  if (args[0] === 'host-state') return (await import('./state/host.ts')).hostState(args[1], args[2])
  const { runProgram } = await import('./cli/program.ts')
  await runProgram(args, installation)
}

receiveClientEnvironment()
run(process.argv.slice(2)).catch(reportFailure)
