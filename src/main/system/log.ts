import { plainLines } from '../../shared/terminal-text.ts'

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const
export type LogLevel = (typeof LOG_LEVELS)[number]
export type Log = Record<LogLevel, (message: string) => void>

/** Drops what is below `level`, and hands the rest to `write` a line at a time. A message may quote a server. */
export function createLog(level: LogLevel, write: (line: string) => void): Log {
  const at = (own: LogLevel) => (message: string) => {
    if (LOG_LEVELS.indexOf(own) >= LOG_LEVELS.indexOf(level)) write(`sluice: ${plainLines(message)}\n`)
  }
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') }
}
