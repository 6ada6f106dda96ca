package org.ebbnet;

/** How an array's elements are stored. Its ordinal is MXNet's number for it. */
public enum StorageType {
  DENSE("default"),
  ROW_SPARSE("row_sparse"),
  CSR("csr");

  private final String spelling;

  StorageType(String spelling) {
    this.spelling = spelling;
  }

  /** The name that operators take. */
  @Override
  public String toString() {
    return spelling;
  }
}
