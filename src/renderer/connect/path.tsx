/** Where there is no room it loses its start, since the end is what tells paths apart. */
export function Path({ path }: { path: string }) {
  return (
    <span className="path mono clipped" title={path}>
      <bdi dir="ltr">{path}</bdi>
    </span>
  )
}
