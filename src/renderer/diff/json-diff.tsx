import { useMemo } from 'react'
import { viewOfDiff } from '../../shared/diff/view.ts'
import { DiffPane, type DiffPaneProps } from './diff-pane.tsx'

interface Props extends Omit<DiffPaneProps, 'view'> {
  /** JSON texts. */
  before: string
  after: string
  ignore?: readonly string[]
  /** Otherwise likely secrets are masked, and one that changed is only said to have. */
  reveal?: boolean
}

/** Two JSON texts side by side, under a list of the paths that changed. It fills a column. */
export function JsonDiff({ before, after, ignore = [], reveal = false, ...rest }: Props) {
  const paths = JSON.stringify(ignore)
  const view = useMemo(
    () => viewOfDiff(before, after, JSON.parse(paths) as string[], reveal),
    [before, after, paths, reveal],
  )
  return <DiffPane view={view} {...rest} />
}
