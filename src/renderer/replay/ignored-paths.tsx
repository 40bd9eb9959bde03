import { IgnoreBar } from '../components/ignore-bar.tsx'
import { setIgnored, useIgnored, type Replay } from './state.ts'

export function IgnoredPaths({ replay: { server, ignoredAtStart = [] } }: { replay: Replay }) {
  const paths = useIgnored(server)
  const dropped = ignoredAtStart.filter((path) => !paths.includes(path))
  return (
    <IgnoreBar
      paths={paths}
      setIgnored={(path, ignored) =>
        setIgnored(server, ignored ? [...paths, path] : paths.filter((other) => other !== path))
      }
    >
      {dropped.length > 0 && (
        <p className="small soft">Verdicts count {dropped.join(', ')} from the next replay on.</p>
      )}
    </IgnoreBar>
  )
}
