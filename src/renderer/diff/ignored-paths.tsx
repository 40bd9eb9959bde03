import { IgnoreBar } from '../components/ignore-bar.tsx'
import { attempt } from '../state/toast.ts'
import { setIgnored, useIgnoredPaths } from './state.ts'

export const ignorePath = (path: string): void => attempt(setIgnored(path, true))

export function IgnoredPaths() {
  return <IgnoreBar paths={useIgnoredPaths()} setIgnored={setIgnored} />
}
