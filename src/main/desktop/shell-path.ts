// An app started from a dock or a menu has a bare PATH, without what version managers add in a shell's profile.
// The libraries for this have no time limit and leave stdin open, so a profile that asks a question hangs them.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { delimiter } from 'node:path'

const PATIENCE_MS = 10_000

/** Undefined if the shell fails or takes too long. */
export function askShellForPath(
  shell: string,
  env: NodeJS.ProcessEnv,
  patienceMs = PATIENCE_MS,
): Promise<string | undefined> {
  // Profiles print things, and fish and nushell spell $PATH their own way. The C shells take no -l beside -c.
  const mark = randomUUID()
  const flags = shell.endsWith('csh') ? ['-i', '-c'] : ['-i', '-l', '-c']
  const child = spawn(shell, [...flags, `echo ${mark}; /usr/bin/printenv PATH; echo ${mark}`], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  })
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      finish()
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL')
      } catch {
        // It has just ended.
      }
    }, patienceMs)
    const finish = (path?: string) => {
      clearTimeout(timer)
      resolve(path)
    }
    let output = ''
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output += text
      // An agent that the profile started may keep the pipe open for good.
      const [, between, after] = output.split(mark)
      if (after !== undefined) finish(between?.trim().split('\n').at(-1) || undefined)
    })
    child.on('error', () => finish()).on('close', () => finish())
  })
}

/** A terminal's PATH was chosen on purpose, so it stays in front. A desktop session has no TERM, or a console's. */
export function mergedPath({ PATH = '', TERM = 'dumb' }: NodeJS.ProcessEnv, loginPath: string): string {
  const paths = ['dumb', 'linux'].includes(TERM) ? [loginPath, PATH] : [PATH, loginPath]
  return [...new Set(paths.flatMap((path) => path.split(delimiter)).filter(Boolean))].join(delimiter)
}

/** Sets `env.PATH` at once from the last launch's answer, and again when the shell has answered. */
export async function adoptLoginPath(env: NodeJS.ProcessEnv, last: string): Promise<string | undefined> {
  const inherited = { ...env }
  env.PATH = mergedPath(inherited, last)
  const usual = process.platform === 'darwin' ? '/bin/zsh' : '/bin/sh'
  const found = await askShellForPath(env.SHELL || usual, inherited)
  if (found) env.PATH = mergedPath(inherited, found)
  return found
}
