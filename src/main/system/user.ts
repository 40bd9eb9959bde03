import { userInfo } from 'node:os'

export function userName(): string {
  try {
    return userInfo().username
  } catch {
    // A container may run as a user that has no entry.
    return process.env.USER || process.env.USERNAME || 'unknown'
  }
}
