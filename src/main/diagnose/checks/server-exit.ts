import type { CheckMaker, Fault } from '../check.ts'

const EXITED: Fault = {
  code: 'server-exited',
  severity: 'error',
  title: 'The server exited',
  fix: 'Read its last stderr, and run its command in a terminal to see it fail.',
}
const KEPT_LINES = 20

export const serverExit: CheckMaker = (examined) => {
  const stderr: string[] = []
  return {
    frame({ kind, text }) {
      if (kind === 'stderr' && stderr.push(text) > KEPT_LINES) stderr.shift()
    },
    present() {
      const { ending } = examined.session
      if (ending?.reason !== 'exited' || ending.exitCode === 0 || ending.signal) return
      examined.report(EXITED, {
        side: 'server',
        message: `The server exited with code ${ending.exitCode}.`,
        evidence: stderr.length > 0 ? [{ label: 'Last stderr', text: stderr.join('') }] : [],
      })
    },
  }
}
