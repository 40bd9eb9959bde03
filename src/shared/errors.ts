export type ErrorCode = 'usage' | 'not-found' | 'unavailable' | 'failed'

/** An error whose message is written for the user, and is shown without a stack trace. */
export class UserError extends Error {
  readonly code: ErrorCode

  constructor(message: string, code: ErrorCode = 'failed') {
    super(message)
    this.code = code
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** The `code` that Node and SQLite put on their errors. */
export const codeOf = (error: unknown): string =>
  typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : ''
