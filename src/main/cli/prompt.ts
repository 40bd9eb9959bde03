// Questions for a person at a terminal.
import { createInterface } from 'node:readline'
import { Writable } from 'node:stream'

export function confirm(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr })
  return new Promise((resolve) => {
    lines.once('close', () => resolve(false))
    lines.question(`${question} [y/N] `, (answer) => {
      resolve(/^y(?:es)?$/i.test(answer.trim()))
      lines.close()
    })
  })
}

/** What is typed is not shown. Undefined after Ctrl+C or Ctrl+D. */
export function askSecret(question: string): Promise<string | undefined> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() })
  const lines = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 })
  process.stderr.write(`${question}: `)
  return new Promise((resolve) => {
    lines.once('close', () => {
      process.stderr.write('\n')
      resolve(undefined)
    })
    lines.once('line', (answer) => {
      resolve(answer)
      lines.close()
    })
  })
}
