import { resolve } from 'node:path'
import { Option, type Command } from 'commander'
import { chooseState } from '../state/chosen.ts'
import { checkDsn } from '../state/options.ts'

interface Flags {
  stateDir?: string
  stateDsn?: string
  statePrefix?: string
}

/** Adds the flags that say where a proxy keeps its state, for `chosenState` to give. */
export function withStateFlags(command: Command, isProxy = false): Command {
  return command
    .addOption(new Option('--state-dir <folder>', 'the folder of the SQLite state').conflicts('stateDsn'))
    .option('--state-dsn <url>', 'the Redis that holds the state, as redis://HOST:PORT')
    .option('--state-prefix <prefix>', 'what goes in front of every key')
    .addOption(
      new Option(
        '--state-fail-mode <mode>',
        'what happens to counted calls while the state cannot be reached',
      )
        .choices(['closed', 'open'])
        .hideHelp(!isProxy),
    )
    .hook('preAction', () => {
      const { stateDir, stateDsn, statePrefix } = command.opts<Flags>()
      // Commander's own complaint would repeat the value, password and all.
      if (stateDsn !== undefined) checkDsn(stateDsn)
      chooseState({
        dir: stateDir === undefined ? undefined : resolve(stateDir),
        dsn: stateDsn,
        prefix: statePrefix,
      })
    })
}
